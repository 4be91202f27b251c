/* Settings files: how they are typed, laid over each other, added to the knowledge, and saved. */
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/text.h"
#include "core/command/settings.h"
#include "tests/support/check.h"

#define KIT CAPTURE("kit-v1")
#define WITH(text, ...) START("--config", scratch_write_text("team.ini", text), __VA_ARGS__)

/* The lines that a file comes to, as "marker=step|hide=a". The caller frees it. */
static char *read_as(const void *bytes, size_t length) {
    struct ini_file file;
    struct config config = {0};
    struct error error = {0};
    struct buffer said = {0};
    const bool ok = ini_file_parse(&file, "f", &(struct buffer){(char *)bytes, length, length}, &error) &&
                    config_add_file(&config, &file, &error);
    for (size_t i = 0; ok && i < config.choices.count; i++)
        buffer_printf(&said, "%s=%s|", config.choices.items[i].setting->name,
                      config.choices.items[i].value ? config.choices.items[i].value : "(off)");
    for (size_t i = 0; ok && i < config.budgets.count; i++)
        buffer_printf(&said, "%s<%s %s|", config.budgets.items[i].zone,
                      units_time(config.budgets.items[i].most_ns).text,
                      budget_measure_name(config.budgets.items[i].measure));
    buffer_add(&said, error.text);
    config_free(&config);
    ini_file_free(&file);
    return said.text;
}

TEST(a_file_reads_as_people_type_it) {
    static const char *const cases[][2] = {
        {"", ""},
        {"\xef\xbb\xbfMARKER=App Update\r\n\r\nhide = a\rhide = b", "marker=App Update|hide=a|hide=b|"},
        {"hide = a\n\t  marker\t:  b  \n  # c\n ; d", "hide=a|marker=b|"},
        {"\u00a0marker\u00a0=\u00a0b\n\ufeffmouse", "marker=b|mouse=|"},
        {"--hide=a\nNo_Color = TRUE\nshow noise: On\nascii = No\n--mouse # yes",
         "hide=a|no-color=|show-noise=|ascii=(off)|mouse=|"},
        {"marker = step #\nhide = Worker #3\nhide = a#b\nhide = c;d",
         "marker=step #|hide=Worker #3|hide=a#b|hide=c;d|"},
        {"marker = step # ; c\nhide = a  # c\nhide = b* # c\nhide = d # # c",
         "marker=step #|hide=a|hide=b*|hide=d #|"},
        {"hide = \"a ; b # c, d\" # c\nhide = ' e'\nhide = “f”\nhide = it's",
         "hide=a ; b # c, d|hide= e|hide=f|hide=it's|"},
        {"hide = f<a, b>\nmarker: a::b = c", "hide=f<a, b>|marker=a::b = c|"},
        {"top = 5 # rows\nsort = Self;\nfail-above = 5 %\nframes: 1:2\nphase = \"all\"",
         "top=5|sort=self|fail-above=5%|frames=1:2|phase=all|"},
        {"marker = caf\xe9", "marker=café|"},
        {"[ NVTOP-Report ] ; c\ntop = 1\ntop = 1", "top=1|top=1|"},
        {"[Zone Budgets]\na::b = 4 ms\nc:d: 1S Max # c\n\"[e] = f\" = 2ms/step\nstep # = 3ms per "
         "call\n[settings]\ntop=1",
         "top=1|a::b<4.00 ms per_frame|c:d<1.00 s max|[e] = f<2.00 ms per_frame|step #<3.00 ms mean|"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *said = read_as(cases[i][0], strlen(cases[i][0]));
        assert_string_equal(said, cases[i][1]);
        free(said);
    }
    static const char utf16[] = "\xff\xfet\0o\0p\0=\0"
                                "1\0\r\0\n\0";
    char *long_lines = string_printf("; %0900d\nhide = %0900d ; c\ntop = 1", 0, 7),
         *wanted = string_printf("hide=%0900d|top=1|", 7), *said = read_as(long_lines, strlen(long_lines)),
         *wide = read_as(utf16, sizeof utf16 - 1);
    assert_string_equal(said, wanted);
    assert_string_equal(wide, "top=1|");
    free(long_lines);
    free(wanted);
    free(said);
    free(wide);
}

TEST(a_mistake_gets_its_line_and_cause) {
    static const char *const cases[][2] = {
        {"\n[general]\n; c\nmakrer = a", "f:4: unknown key \"makrer\". The nearest is \"marker\""},
        {"[nosie]", "f:1: unknown section [nosie]. The nearest is [noise]"},
        {"hide = a\n  b", "f:2: unknown key \"b\"."},
        {"hide = a\n  b", "does not go on from the line above"},
        {"marker App Update", "f:1: an = is missing. Write: marker = App Update"},
        {"marker", "f:1: marker needs a value"},
        {"marker =", "f:1: marker cannot be \"\""},
        {"top = 1 0", "f:1: top cannot be \"1 0\""},
        {"mouse = maybe", "Give yes or no"},
        {"hide = layer # forward", "could open a comment"},
        {"hide = a, b", "could part two names"},
        {"hide = \"a\", \"b\"", "something follows its closing quote"},
        {"hide = \"a", "closing quote is missing"},
        {"marker = a;", "ends in a ;"},
        {"marker = a\nmarker = b", "f:2: this marker contradicts the marker of line 1"},
        {"marker = a\nno-marker", "f:2: this no-marker contradicts"},
        {"frames = 1\nrange = 1s:", "f:2: this range contradicts"},
        {"config = other.ini", "can only be given as a flag"},
        {"help", "can only be given as a flag"},
        {"nsys = /bin/sh", "only be given as a flag"},
        {"output = /tmp/x", "only be given as a flag"},
        {"[noise", "lacks its closing ]"},
        {"[noise] idle = a", "needs a line of its own"},
        {"[noise]\nidle = a\nMarker = b", "f:3: Marker is a setting, but stands in [noise]"},
        {"[noise]\nPoll*", "needs a key and a value"},
        {"[noise]\nyours = a", "hide list"},
        {"[families]\ncomunication = a", "The nearest is \"communication\""},
        {"[collectives]\nkernal = a", "The nearest is \"kernel\""},
        {"[budgets]\na = 4", "a budget cannot be \"4\""},
        {"[budgets]\na = -4ms", "a budget cannot be"},
        {"[budgets]\na = 4,5ms", "a budget cannot be"},
        {"[budgets]\na = 4ms\na = 5ms", "f:3: this budget contradicts that of line 2"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char *said = read_as(cases[i][0], strlen(cases[i][0]));
        assert_contains(said, cases[i][1]);
        free(said);
    }
    struct buffer groups = {0};
    buffer_add(&groups, "[noise]\n");
    for (int i = 0; i < NOISE_GROUP_COUNT; i++) buffer_printf(&groups, "own%d = a\n", i);
    assert_refused(WITH(groups.text, KIT), "one noise group too many");
    free(groups.text);
}

TEST(a_key_may_be_as_long_as_a_kernels_signature) {
    char *name = string_printf("ns::kernel<%01000d>", 0),
         *text = string_printf("[meanings]\n%s = long\n", name);
    struct program *program = WITH(text, KIT);
    assert_string_equal(zone_meaning(name), "long");
    program_end(program);
    free(text);
    free(name);
}

TEST(the_file_of_release_1_1_reads_the_same) {
    struct program *program = START("--config=tests/settings/1.1.ini", KIT, CAPTURE("kit-v2"));
    const struct options *options = &program->options;
    assert_string_equal(options->query.marker, "App Update");
    assert_string_equal(pool_text(&options->query.hide, 1), "Fabric::*");
    assert_true(options->mouse && options->no_color && options->has_gate && !options->prints);
    assert_true(options->report.top == 0 && options->report.sort == ZONE_SELF &&
                options->query.statistic == STATISTIC_P95);
    assert_near(options->query.spike_factor + options->fail_above_percent, 11.5, 0);
    assert_int_equal(noise_group_of("PresentFrame"), NOISE_IDLE);
    assert_string_equal(noise_group_name(noise_group_of("ScriptA")), "scripts");
    assert_string_equal(zone_meaning("PhysX simulate"), "the rigid bodies; long when much collides");
    assert_int_equal(family_of("Tile_MM_4"), FAMILY_MATMUL);
    assert_string_equal(family_name(family_of("solve_cloth_reduce")), "cloth");
    assert_true(family_of("ring_exchange") == FAMILY_COMMUNICATION &&
                family_of("halo_swap") == FAMILY_COMMUNICATION);
    assert_int_equal(known_name_find(COLLECTIVE_RANGES, "sync_grads 2")->state, STATE_COMMUNICATION);
    assert_true(known_name_find(COLLECTIVE_RANGES, "halo_swap") &&
                known_name_find(COLLECTIVE_RANGES, "ncclSend"));
    assert_null(known_name_find(COLLECTIVE_RANGES, "ring_exchange"));
    assert_rows(program, "zone_budgets", 3);
    assert_text(program, "zone_budgets.1.measure", "max");
    assert_number(program, "zone_budgets.2.budget_ms", 5000);
    program_end(program);
    assert_null(known_name_find(COLLECTIVE_RANGES, "halo_swap"));
}

TEST(a_teams_knowledge_reaches_the_reports_and_panes) {
    struct export_file file = export_create(scratch_path("team.sqlite"));
    for (int64_t step = 0, at = 10 * MS; step < 20; step++, at += 10 * MS) {
        export_range(&file, "step", at, at + 10 * MS);
        export_range(&file, "swap", at + 5 * MS, at + 9 * MS);
        export_range(&file, "log", at + 9 * MS, at + 10 * MS - 1000);
        export_call(&file, "cudaLaunchKernel", step + 1, at + MS, at + MS + 9000);
        export_kernel(&file, "drape", step + 1, 0, at + 2 * MS, at + 4 * MS);
    }
    struct program *program = WITH("[collectives]\nswap\n[families]\ncloth = drape\n[noise]\nchatter = log\n"
                                   "[meanings]\nstep = one turn\n",
                                   export_finish(&file));
    assert_number(program, "budget.communication_ms", 4);
    assert_text(program, "gpu.families.0.name", "cloth");
    assert_null(program_json(program, "zones.=log"));
    assert_contains(program_press(program, "3"), "one turn");
    assert_contains(program_press(program, "X"), "chatter   1 zone");
    assert_contains(program_press(program, "G <Esc>"), " log ");
    program_end(program);
}

static struct program *start_layered(const char *users, const char *projects, const char *flag) {
    const char *path = scratch_write_text(PROJECT_CONFIG_NAME, projects);
    char *folder = string_printf("%.*s/far/below", (int)(strrchr(path, '/') - path), path);
    struct program *program =
        program_start_in((struct config_places){folder, scratch_write_text("user.ini", users), geteuid()}, 2,
                         (const char *const[]){KIT, flag, NULL});
    free(folder);
    assert_true(program->loaded);
    return program;
}

TEST(flags_lie_over_the_project_and_that_over_the_user) {
    static const char
        users[] = "no-marker\nhide = a\nonly = a\ntop = 1\nmouse\nascii\nrange = 0:1s\n[budgets]\nx = 1ms",
        projects[] =
            "marker = App*\nhide = b\nonly = b\ntop = 2\nmouse = no\nframes = 2:3\n[budgets]\nx = 2ms";
    struct program *program = start_layered(users, projects, "--hide=c");
    const struct options *options = &program->options;
    assert_true(!options->query.no_marker && options->report.top == 2 && !options->mouse &&
                options->report.ascii);
    assert_true(pool_count(&options->query.hide) == 3 && pool_count(&options->query.only) == 1);
    assert_number(program, "scope.last_frame", 3);
    assert_number(program, "zone_budgets.0.budget_ms", 2);
    assert_rows(program, "settings.files", 2);
    assert_contains(program_press(program, "7"), "user.ini");
    program_end(program);
    program = start_layered(users, projects, "--range=1s:2s");
    assert_number(program, "scope.start_ms", 1000);
    program_end(program);
    program = start_layered(users, projects, "--unset=hide");
    assert_int_equal(pool_count(&program->options.query.hide), 0);
    program_end(program);
    program = start_layered("broken", "broken", "--no-config");
    assert_rows(program, "settings.files", 0);
    program_end(program);
    assert_refused(WITH("", "--no-config", KIT), "contradict each other");
    assert_refused(WITH("\npane = zone", KIT), "team.ini:2: pane cannot be \"zone\"");
    assert_refused(WITH("unhide = idel", KIT), "team.ini:1: unhide cannot be \"idel\". Give idle, ");
}

TEST(what_a_capture_cannot_take_is_left_out) {
    struct program *program =
        WITH("frames = 2:3\nmarker = absent\npid = 1\nstacks = cuda\nthread = x\nfail-above = 5", KIT);
    assert_text(program, "frames.marker", "App Update");
    assert_number(program, "scope.last_frame", 3);
    assert_rows(program, "settings.notices", 4);
    assert_contains(text_at(program, "settings.notices.0.text"), "Ignored marker = absent, as no zone");
    assert_false(program->options.has_gate);
    assert_contains(program_press(program, ""), "Some settings were ignored");
    assert_contains(program_press(program, "7"), "team.ini:2");
    assert_contains(program_press(program, "W"), "already have");
    program_end(program);
    assert_refused(WITH("marker = absent", "--thread=x", KIT), "no thread");
    assert_refused(WITH("top = 1", "--marker=absent", KIT), "matches the marker");
}

TEST(budgets_judge_the_later_run) {
    static const char text[] = "[budgets]\nApp Update = 1s\nAPP* = 1ms max\ngone = 1ms";
    struct program *program = WITH(text, "--top=0", KIT, CAPTURE("kit-v2"));
    assert_text(program, "zone_budgets.=App Update.status", "over");
    assert_number(program, "zone_budgets.=App Update.measured_ms",
                  number_at(program, "after.zones.=App Update.max_ms"));
    assert_text(program, "zone_budgets.=gone.status", "no-zone");
    assert_not_recorded(program, "zone_budgets.=gone.measured_ms");
    assert_contains(program_report(program, REPORT_TEXT), "over its budget of 1.00 ms");
    assert_contains(program_report(program, REPORT_MARKDOWN), "--pane compare --select 'App Update'");
    program_end(program);
    program = WITH("[budgets]\nApp Update = 1s", "--no-marker", KIT);
    assert_text(program, "zone_budgets.0.status", "not-measured");
    program_end(program);
}

/* Presses the keys, declines to save, and then agrees. */
static void check_saved(const char *before, const char *keys, const char *after) {
    const char *path = scratch_write_text("saved.ini", before);
    struct program *program = START("--config", path, KIT);
    program_press(program, keys);
    assert_contains(program_press(program, "W"), "y saves");
    assert_contains(program_press(program, "n"), "Nothing was saved");
    struct buffer kept = file_contents(path);
    assert_string_equal(buffer_text(&kept), before);
    assert_contains(program_press(program, "Wy"), "Saved ");
    struct buffer changed = file_contents(path);
    assert_string_equal(changed.text, after);
    assert_contains(program_press(program, "W"), "already have");
    free(kept.text);
    free(changed.text);
    program_end(program);
}

TEST(saving_keeps_the_other_lines) {
    check_saved("; ours", "3d", "; ours\nmarker = App Update\nhide = App Update\n");
    check_saved("\xef\xbb\xbfHide: a ; x\r\nMarker = App* ; why\r\ntop=1\r\n", "mgj<Enter>",
                "\xef\xbb\xbfHide: a ; x\r\n; why\r\nno-marker = yes\r\ntop=1\r\n");
    check_saved("; top\n\n; limits\n[budgets]\na = 1ms\n", "",
                "; top\n\nmarker = App Update\n; limits\n[budgets]\na = 1ms\n");
    check_saved("no-marker\n[noise]\nidle = caf\xe9\n", "mg<Enter>",
                "marker = App Update\n[noise]\nidle = café\n");
}

TEST(saving_follows_a_link_and_yields_to_another_writer) {
    const char *target = scratch_write_text("target.ini", "top = 1\n"), *link = scratch_path("link.ini");
    struct stat facts;
    REQUIRE(symlink(target, link) == 0 && chmod(target, 0660) == 0);
    struct program *program = START("--config", link, KIT);
    assert_contains(program_press(program, "W"), "target.ini?");
    scratch_write_text("target.ini", "top = 2\n");
    assert_contains(program_press(program, "y"), "has changed");
    REQUIRE(chmod(target, 0660) == 0);
    assert_contains(program_press(program, "Wy"), "Saved");
    assert_true(lstat(link, &facts) == 0 && S_ISLNK(facts.st_mode));
    assert_true(stat(target, &facts) == 0 && (facts.st_mode & ACCESSPERMS) == 0660);
    program_end(program);
    program = start_layered("hide = mine", "", NULL);
    assert_lacks(program_press(program, "W"), "mine");
    program_end(program);
}

/* Only root can give a file away. Anyone else makes it another user's by running as another user. */
static struct program *start_as_other_user(const char *folder, const char *file, const char *flag) {
    enum { OTHER_USER = 54321 };
    REQUIRE(geteuid() != 0 || lchown(file, OTHER_USER, (gid_t)-1) == 0);
    return program_start_in((struct config_places){.folder = folder, .user = geteuid() + 1}, 2,
                            (const char *const[]){KIT, flag, NULL});
}

/* Takes the program. */
static void check_ignored(struct program *program, int files, int notices) {
    assert_rows(program, "settings.files", files);
    assert_rows(program, "settings.notices", notices);
    program_end(program);
}

TEST(another_users_file_is_ignored_where_anyone_may_write) {
    const char *team = scratch_folder("team"), *open = scratch_folder("team/open"),
               *own = scratch_folder("team/open/own"),
               *left = scratch_write_text("team/open/" PROJECT_CONFIG_NAME, "top = 7\n");
    REQUIRE(chmod(team, 0775) == 0 && chmod(own, 0755) == 0 && chmod(open, 01777) == 0);
    struct program *program = start_as_other_user(own, left, NULL);
    assert_int_not_equal(program->options.report.top, 7);
    assert_contains(text_at(program, "settings.notices.0.text"), left);
    assert_contains(program_report(program, REPORT_TEXT), "Ignored ");
    assert_contains(program_press(program, ""), "Some settings were ignored");
    assert_contains(program->options.config.save_path, "/own/");
    check_ignored(program, 0, 1);
    program = start_as_other_user(open, left, NULL);
    assert_lacks(program_press(program, "W"), "y saves");
    check_ignored(program, 0, 1);
    assert_refused(start_as_other_user(own, left, "--check-budgets"), "another user's");
    check_ignored(start_as_other_user(own, left, "--no-config"), 0, 0);
    char *named = string_printf("--config=%s", left);
    program = start_as_other_user(own, left, named);
    assert_contains(program_press(program, "W"), "y saves");
    check_ignored(program, 1, 0);
    free(named);

    struct stat facts;
    REQUIRE(stat(left, &facts) == 0);
    check_ignored(program_start_in((struct config_places){.folder = own, .user = facts.st_uid}, 2,
                                   (const char *const[]){KIT, NULL}),
                  1, 0);
    /* The search goes on to a colleague's file, past a link that leads to the ignored one. */
    const char *colleagues = scratch_write_text("team/" PROJECT_CONFIG_NAME, "top = 3\n");
    REQUIRE(symlink(left, scratch_path("team/open/own/" PROJECT_CONFIG_NAME)) == 0);
    program = start_as_other_user(own, colleagues, NULL);
    assert_int_equal(program->options.report.top, 3);
    check_ignored(program, 1, 2);
    /* Another user's link is ignored too, whatever it leads to. */
    REQUIRE(unlink(left) == 0 && symlink(colleagues, left) == 0 && chmod(open, 0777) == 0);
    check_ignored(start_as_other_user(open, left, NULL), 1, 1);
}

RUN_TESTS(CASE(a_key_may_be_as_long_as_a_kernels_signature),
          CASE(another_users_file_is_ignored_where_anyone_may_write), CASE(a_file_reads_as_people_type_it),
          CASE(a_mistake_gets_its_line_and_cause), CASE(the_file_of_release_1_1_reads_the_same),
          CASE(a_teams_knowledge_reaches_the_reports_and_panes),
          CASE(flags_lie_over_the_project_and_that_over_the_user),
          CASE(what_a_capture_cannot_take_is_left_out), CASE(budgets_judge_the_later_run),
          CASE(saving_keeps_the_other_lines), CASE(saving_follows_a_link_and_yields_to_another_writer))
