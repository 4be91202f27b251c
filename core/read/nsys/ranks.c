/* Which rank of a distributed job an export is. Of the environment, only these numbers are kept. */
#include <string.h>

#include "core/base/text.h"
#include "core/base/units.h"
#include "core/read/nsys/export.h"

/* Launchers nest, and any one's variable can be the same in every rank. So each launcher makes a claim of its
 * own. */
static const struct {
    const char *prefix;
    enum rank_evidence evidence;
} VARIABLES[] = {{"RANK=", RANK_VARIABLE},
                 {"OMPI_COMM_WORLD_RANK=", RANK_MPI_VARIABLE},
                 {"PMIX_RANK=", RANK_MPI_VARIABLE},
                 {"PMI_RANK=", RANK_MPI_VARIABLE},
                 {"PALS_RANKID=", RANK_MPI_VARIABLE},
                 {"MV2_COMM_WORLD_RANK=", RANK_MPI_VARIABLE},
                 {"SLURM_PROCID=", RANK_SLURM_VARIABLE}};

struct rank_facts {
    struct capture *capture;
    int64_t variables[COUNT_OF(VARIABLES)], communicator_rank; /* -1 where there is none */
    bool communicators_differ;
};

static void claim(struct capture *capture, enum rank_evidence evidence, uint32_t pid, int64_t rank) {
    if (rank >= 0 && rank < HIGHEST_RANK)
        ARRAY_PUSH(capture->rank_claims, (struct rank_claim){evidence, pid, (uint32_t)rank});
}

static void take_rank(void *context, sqlite3_value **values) {
    claim(((struct rank_facts *)context)->capture, RANK_RECORDED, export_pid(values[0]),
          value_or(values[1], -1));
}

static void take_communicator(void *context, sqlite3_value **values) {
    struct rank_facts *facts = context;
    const int64_t rank = value_or(values[0], -1), size = value_or(values[2], 0);
    facts->communicators_differ |= facts->communicator_rank >= 0 && rank != facts->communicator_rank;
    facts->communicator_rank = rank;
    if (!value_or(values[1], -1) && size > facts->capture->world_size && size <= HIGHEST_RANK)
        facts->capture->world_size = (uint32_t)size;
}

static void take_variable(void *context, sqlite3_value **values) {
    struct rank_facts *facts = context;
    const char *setting = value_text(values[1]);
    if (!text_ends_with(value_text(values[0]), "ENVIRONMENT_VARIABLE")) return;
    for (size_t i = 0; i < COUNT_OF(VARIABLES); i++) {
        if (!text_starts_with(setting, VARIABLES[i].prefix)) continue;
        const char *value = setting + strlen(VARIABLES[i].prefix);
        value += *value == '"';
        char *digits = string_printf("%.*s", (int)strcspn(value, "\""), value);
        if (!units_parse_count(digits, &facts->variables[i])) facts->variables[i] = -1;
        free(digits);
    }
}

bool read_ranks(struct export *export) {
    struct capture *capture = &export->trace->capture;
    struct rank_facts facts = {.capture = capture, .communicator_rank = -1};
    memset(facts.variables, 0xff, sizeof facts.variables);
    if (!database_rows(&export->db, "MPI_RANKS", "globalTid,rank", NULL, take_rank, &facts) ||
        !database_rows(&export->db, "MPI_COMMUNICATORS", "rank,parentHandle,size", NULL, take_communicator,
                       &facts) ||
        !database_rows(&export->db, "META_DATA_CAPTURE", "name,value", NULL, take_variable, &facts))
        return false;
    if (!facts.communicators_differ) claim(capture, RANK_COMMUNICATOR, NO_ID, facts.communicator_rank);
    /* Of two claims of one kind, the later counts. */
    for (size_t i = COUNT_OF(VARIABLES); i-- > 0;)
        claim(capture, VARIABLES[i].evidence, NO_ID, facts.variables[i]);
    return true;
}
