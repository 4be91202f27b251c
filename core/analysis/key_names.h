/* The viewer's keys, for the few messages of core that point to one. The program fills this in. */
#pragma once

struct key_names {
    char marker, phase, zones_pane, next_view, write;
};
