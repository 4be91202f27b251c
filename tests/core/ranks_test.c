/* The ranks of a job: their numbers, their clock, and who holds the others back. */
#include <unistd.h>

#include "core/base/text.h"
#include "tests/support/check.h"
#include "tests/support/planted_job.h"
#include "tests/support/summaries.h"

#define ONE_SLOW PLAIN_JOB, .fault = SLOW_RANK, .cause = 2, .late_ns = 4 * MS

/* Ends the program. */
static void check_first(struct program *program, const char *part) {
    assert_contains(text_at(program, "findings.0.text"), part);
    program_end(program);
}

TEST(a_recorded_straggler_is_found_with_its_steps_and_zone) {
    struct program *program = START(HALO);
    assert_rows(program, "ranks", 4);
    assert_number(program, "findings.0.rank", 2);
    assert_text(program, "findings.0.zone", "compute");
    assert_near(number_at(program, "findings.0.saving_ms"), 20.0 * 10 / 30, 0.5);
    check_first(program, "in steps 11 to 20");
}

TEST(ranks_in_one_file_get_the_same_analysis) {
    struct program *program = START(CAPTURE("faults/straggler-in-one-file"));
    assert_text(program, "findings.0.code", "straggler");
    assert_text(program, "findings.0.zone", "data");
    check_first(program, "the others wait in allreduce");
    check_first(START(CAPTURE("faults/late-lag")), "Process 101 lags");
    check_first(START("--frames=1:20", CAPTURE("faults/late-lag")), "No hitches");
}

static struct program *start_more(const char *name) {
    static char path[4096];
    const char *root = getenv("MORE_CAPTURES");
    snprintf(path, sizeof path, "%s/%s", root ? root : "", name);
    if (!root || access(path, R_OK) != 0) skip();
    return START(path);
}

TEST(real_jobs_have_their_answers) {
    check_first(start_more("recorded/ranks/ddp"),
                "Rank 1 holds the job back by 20.19 ms a step: load sleeps in sleep (from ddp.py");
    struct program *program = start_more("public/ranks/kineto-dlrm");
    assert_number(program, "ranks.7.last_steps", 1);
    check_first(program, "Rank 7 waits least");
    program = start_more("public/ranks/saxpy-2021");
    assert_number(program, "ranks.0.rank", 0);
    assert_number(program, "ranks.1.rank", 1);
    assert_contains(text_at(program, "notices.=ranks-counted.text"), "call themselves rank 0");
    program_end(program);
    program = start_more("public/ranks/kineto-2of128");
    assert_contains(text_at(program, "notices.=ranks-missing.text"), "2 to 127");
    assert_null(program_json(program, "findings.=straggler"));
    program_end(program);
}

TEST(a_rank_is_known_by_a_table_a_variable_or_a_name) {
    for (enum job_numbering numbering = 0; numbering < NOWHERE; numbering++)
        check_first(START(planted_job_write(&(struct planted_job){ONE_SLOW, .numbering = numbering}, "job")),
                    "Rank 2 holds the job back by 4.00 ms a step: compute takes 12.00 ms, not 8.00 ms");
}

/* The longest collective lasts 5 ms, a step 11 or 15, and the whole job 370. */
TEST(a_hosts_clock_changes_no_answer) {
    static const int64_t skews_ns[] = {6 * MS, -6 * MS, 11 * MS, -33 * MS, 2000 * MS, -90000 * MS};
    struct planted_job job = {ONE_SLOW, .first_step = 10, .end_step = 20, .ranks_a_host = 2,
                              .jitter_ns = MS / 5};
    struct program *plain = START(planted_job_write(&job, "plain"));
    assert_contains(text_at(plain, "findings.0.text"), "in steps 11 to 20");
    for (size_t i = 0; i < COUNT_OF(skews_ns); i++) {
        job.skew_ns = skews_ns[i];
        struct program *skewed = START(planted_job_write(&job, "skewed"));
        assert_true(cJSON_Compare(program_json(plain, "findings"), program_json(skewed, "findings"), true));
        assert_number(skewed, "ranks.3.offset_ms", number_at(plain, "ranks.3.offset_ms"));
        assert_non_null(program_json(skewed, "notices.=clock-skew"));
        program_end(skewed);
    }
    program_end(plain);
}

TEST(seeded_jobs_get_their_cause_or_no_alarm) {
    for (uint64_t seed = 0, round = 0; round < 24; round++) {
        struct planted_job job = {.ranks = 3 + (int)random_below(&seed, 8),
                                  .steps = 20 + (int)random_below(&seed, 40),
                                  .ranks_a_host = 1,
                                  .transfer_ns = MS,
                                  .fault = round % 2 ? SLOW_RANK : NO_FAULT,
                                  .late_ns = 3 * MS + random_below(&seed, 20 * MS),
                                  .skew_ns = random_below(&seed, 100 * MS),
                                  .jitter_ns = random_below(&seed, 2 * MS),
                                  .seed = round << 32};
        job.cause = (int)random_below(&seed, job.ranks);
        struct program *program = START(planted_job_write(&job, "job"));
        assert_text(program, "findings.0.code", job.fault ? "straggler" : "ranks-balanced");
        if (job.fault) {
            assert_number(program, "findings.0.rank", job.cause);
            assert_near(number_at(program, "findings.0.saving_ms") * MS, (double)job.late_ns,
                        0.5 * (double)job.jitter_ns + 1000);
        }
        program_end(program);
    }
}

TEST(a_rank_that_is_always_behind_by_less_than_the_jitter_is_found) {
    const struct planted_job job = {.ranks = 4,
                                    .steps = 300,
                                    .transfer_ns = MS,
                                    .fault = SLOW_RANK,
                                    .cause = 2,
                                    .late_ns = 2 * MS,
                                    .jitter_ns = 4 * MS};
    check_first(START(planted_job_write(&job, "job")), "Rank 2 holds the job back");
}

TEST(one_doubled_step_in_a_long_job_is_told_though_it_costs_little) {
    const struct planted_job job = {.ranks = 4,
                                    .steps = 200,
                                    .transfer_ns = MS,
                                    .fault = SLOW_RANK,
                                    .cause = 2,
                                    .first_step = 100,
                                    .end_step = 101,
                                    .late_ns = 15 * MS};
    check_first(START(planted_job_write(&job, "job")), "Rank 2 holds the job back by 15.00 ms in step 101");
}

TEST(a_rank_from_another_days_run_is_set_apart) {
    struct planted_job job = {PLAIN_JOB, .numbering = IN_NAME, .jitter_ns = MS};
    const char *folder = planted_job_write(&job, "job");
    job.later_ns = A_DAY_NS;
    job.seed = 1000;
    planted_rank_write(&job, 3, scratch_path("job/rank3.sqlite"));
    struct program *program = START("--ranks", folder);
    assert_non_null(program_json(program, "notices.=ranks-apart"));
    program_end(program);
}

TEST(two_ranks_with_two_causes_get_a_finding_each) {
    struct program *program =
        START(planted_job_write(&(struct planted_job){ONE_SLOW, .checkpoint_ns = 9 * MS}, "job"));
    assert_contains(text_at(program, "findings.1.text"),
                    "Rank 0 holds the job back by 9.00 ms every 5 steps: checkpoint takes 9.00 ms");
    assert_number(program, "zones.=checkpoint.median_ms", 0);
    assert_number(program, "zones.=checkpoint.most_ms", 1.8);
    assert_contains(program_press(program, "<Enter>"),
                    "Against the other ranks: compute takes 12.00 ms, not 8.00 ms");
    check_first(program, "Rank 2 holds the job back by 4.00 ms a step: compute");
}

TEST(summaries_of_ranks_give_the_same_findings) {
    const char *const jobs[] = {
        HALO,
        planted_job_write(&(struct planted_job){PLAIN_JOB, .fault = TAKING_TURNS, .late_ns = 6 * MS},
                          "turns"),
        planted_job_write(&(struct planted_job){.ranks = 4,
                                                .steps = 1500,
                                                .parts = 12,
                                                .transfer_ns = MS,
                                                .ranks_a_host = 2,
                                                .skew_ns = 20 * MS,
                                                .fault = SLOW_RANK,
                                                .cause = 1,
                                                .first_step = 700,
                                                .end_step = 900,
                                                .late_ns = 9 * MS,
                                                .jitter_ns = MS / 2},
                          "long")};
    static const char *const parts[] = {"findings",    "frames",         "zones",
                                        "collectives", "ranks.2.budget", "ranks.3.offset_ms"};
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        struct program *whole = START(jobs[i]);
        const char *folder = summaries_of(whole, "summaries");
        struct program *stored = START(folder);
        assert_contains(text_at(whole, "findings.0.text"), " the job back");
        for (size_t at = 0; at < COUNT_OF(parts); at++)
            assert_true(cJSON_Compare(program_json(whole, parts[at]), program_json(stored, parts[at]), true));
        program_end(whole);
        program_end(stored);
    }
}

TEST(a_folder_counts_each_recording_once) {
    const char *folder = planted_job_write(&(struct planted_job){ONE_SLOW, .numbering = IN_NAME}, "job");
    char *capture = string_printf("%s/rank1.sqlite", folder);
    summary_of(START(capture), "job/rank1.json");
    scratch_write_text("job/slurm-7.out", "step 1\nstep 2\n");
    scratch_write_text("job/config.json", "{\"batch\": 8}");
    struct program *program = START(folder);
    assert_rows(program, "ranks", 4);
    assert_text(program, "ranks.1.file", capture);
    assert_rows(program, "notices", 0);
    assert_null(program_report(program, REPORT_SUMMARY));
    assert_contains(program->error.text, "takes one file");
    program_end(program);
    free(capture);
    folder = scratch_folder("logs");
    assert_refused(START(folder), "holds no files");
    scratch_write_text("logs/slurm-7.out", "step 1\n");
    scratch_write_text("logs/slurm-7.err", "Killed\n");
    assert_refused(START(folder), "no file in this folder is a capture");
}

TEST(two_folders_compare_two_jobs) {
    struct program *program =
        START(planted_job_write(&(struct planted_job){PLAIN_JOB}, "before"),
              planted_job_write(&(struct planted_job){ONE_SLOW, .later_ns = A_DAY_NS}, "after"));
    assert_text(program, "comparison.verdict", "slower");
    assert_text(program, "comparison.cause.zone", "compute");
    assert_contains(program_report(program, REPORT_TEXT), "Rank 2 holds the job back");
    program_end(program);
}

RUN_TESTS(CASE(a_recorded_straggler_is_found_with_its_steps_and_zone),
          CASE(ranks_in_one_file_get_the_same_analysis), CASE(real_jobs_have_their_answers),
          CASE(a_rank_is_known_by_a_table_a_variable_or_a_name), CASE(a_hosts_clock_changes_no_answer),
          CASE(seeded_jobs_get_their_cause_or_no_alarm), CASE(two_ranks_with_two_causes_get_a_finding_each),
          CASE(a_rank_that_is_always_behind_by_less_than_the_jitter_is_found),
          CASE(one_doubled_step_in_a_long_job_is_told_though_it_costs_little),
          CASE(a_rank_from_another_days_run_is_set_apart), CASE(summaries_of_ranks_give_the_same_findings),
          CASE(a_folder_counts_each_recording_once), CASE(two_folders_compare_two_jobs))
