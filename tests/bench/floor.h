/* The speed limit: libsqlite3 handing over a table's rows to an aggregate that does nothing with them, over
 * equal rowid ranges, on as many threads as the program would use. */
#pragma once

/* Seconds. Text is read whole; other values as integers. */
double floor_seconds(const char *path, const char *table, const char *columns);

#define FLOOR_NVTX_COLUMNS "start,end,eventType,text,globalTid,textId,domainId,endGlobalTid"
