#include "core/settings/knowledge.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"

/* clang-format off */
#define WHOLE(name) .match = MATCH_WHOLE, .text = (name)
#define START(name) .match = MATCH_START, .text = (name)
#define ANY_CASE(name) .match = MATCH_START_ANY_CASE, .text = (name)
#define WORD(name) .match = MATCH_WORD, .text = (name)
#define PART(name) .match = MATCH_PART, .text = (name)

const struct known_name KIT_MARKERS[] = {{WHOLE("App Update")}, {WHOLE("App Main loop")}, {0}};

const struct known_name FRAMEWORK_STEPS[] = {{START("ProfilerStep#")}, {0}};

const struct known_name PRESENT_CALLS[] = {
    {WHOLE("vkQueuePresentKHR")}, {WHOLE("glXSwapBuffers")}, {START("eglSwapBuffers")}, {WHOLE("SwapBuffers")},
    {WHOLE("wglSwapBuffers")}, {0},
};

const struct known_name TURN_WORDS[] = {
    {WORD("step")}, {WORD("iter")}, {WORD("iteration")}, {WORD("batch")}, {WORD("frame")}, {WORD("tick")},
    {WORD("timestep")}, {0},
};
const struct known_name FRAME_WORDS[] = {{WORD("frame")}, {0}};
const struct known_name EPOCH_WORDS[] = {{WORD("epoch")}, {WORD("episode")}, {0}};
const struct known_name LAYER_WORDS[] = {{WORD("layer")}, {WORD("layers")}, {WORD("blocks")}, {0}};
const struct known_name IDLE_WORDS[] = {
    {WORD("wait")}, {WORD("waiting")}, {WORD("poll")}, {WORD("sleep")}, {WORD("idle")}, {WORD("heartbeat")}, {0},
};

const struct known_name FORK_SIGNS[] = {{WHOLE("fork")}, {PART("_MultiProcessingDataLoaderIter")}, {0}};

const struct known_name NEVER_MARKERS[] = {
    {START("aten::")}, {START("autograd::")}, {START("torch::autograd::")}, {START("c10d::")},
    {START("cub::")}, {START("thrust::")}, {START("MPI_")},
    {ANY_CASE("nccl")}, {ANY_CASE("cublas")}, {ANY_CASE("cudnn")}, {ANY_CASE("cufft")}, {ANY_CASE("cusparse")},
    {WHOLE("App::beginUpdate")},
    {0},
};

const struct known_name NOISE_NAMES[] = {
    {PART("Thread waiting"),  .group = NOISE_IDLE},
    {START("Carbonite::"),    .group = NOISE_FRAMEWORK},
    {START("carb::"),         .group = NOISE_FRAMEWORK},
    {WHOLE("Executing task"), .group = NOISE_SCHEDULER},
    {WHOLE("Running fiber"),  .group = NOISE_SCHEDULER},
    {WHOLE(GIL_HOLDING),      .group = NOISE_GIL},
    {WHOLE(GIL_WAITING),      .group = NOISE_GIL},
    {0},
};

const struct noise_group_text NOISE_GROUPS[NOISE_GROUP_COUNT] = {
    [NOISE_IDLE]      = {"idle",      "Thread waiting; blocked Python threads"},
    [NOISE_FRAMEWORK] = {"framework", "Carbonite::*, carb::*"},
    [NOISE_SCHEDULER] = {"scheduler", "Executing task, Running fiber"},
    [NOISE_GIL]       = {"GIL",       GIL_HOLDING ", " GIL_WAITING},
    [NOISE_YOURS]     = {"yours",     "--hide, --only"},
};

const struct known_name KIT_MEANINGS[] = {
    {WHOLE("App Update"),               .meaning = "one frame"},
    {WHOLE("App Main loop"),            .meaning = "one frame"},
    {WHOLE("UsdFileOp"),                .meaning = "opening or creating a stage; usual in startup and loading"},
    {START("UsdFileOp::"),              .meaning = "opening or creating a stage; usual in startup and loading"},
    {WHOLE("UsdContext::Impl::render"), .meaning = "the USD context rendering"},
    {START("RtxHydraEngine::render"),   .meaning = "RTX passes"},
    {START("Hydra render views"),       .meaning = "the Hydra delegate"},
    {START("OmniGraph::"),              .meaning = "graph evaluation"},
    {START("ComputeGraphImpl::"),       .meaning = "graph evaluation"},
    {START("GeoTreeNode::"),            .meaning = "filling the scene; usual in loading and runtime"},
    {START("Fabric::"),                 .meaning = "filling the scene; usual in loading and runtime"},
    {WHOLE("PresentFrame"),             .meaning = "presenting; long if the GPU lags or the display is virtual"},
    {0},
};

const struct known_name DELEGATED_RANGES[] = {{START("autograd::engine")}, {0}};

const struct known_name COMMUNICATION_KERNELS[] = {{ANY_CASE("nccl")}, {0}};

const struct known_name WAITING_CALLS[] = {{PART("Synchronize")}, {PART("Memcpy")}, {0}};

const struct known_name NAME_SUFFIXES[] = {{START(", seq = ")}, {START(", op_id = ")}, {0}};

const struct known_name STEP_WORDS[] = {
    {WHOLE("step")}, {WHOLE("iter")}, {WHOLE("iteration")}, {WHOLE("batch")}, {WHOLE("frame")}, {0},
};
/* clang-format on */

/* Letters change case between the words of "trainStep", and do not within "STEP". */
static bool parts_words(unsigned char before, unsigned char after) {
    return !isalpha(before) || !isalpha(after) || (islower(before) && isupper(after));
}

static bool has_word(const char *name, const char *word) {
    const size_t length = strlen(word);
    for (const char *at = strcasestr(name, word); at; at = strcasestr(at + 1, word))
        if ((at == name || parts_words((unsigned char)at[-1], (unsigned char)*at)) &&
            parts_words((unsigned char)at[length - 1], (unsigned char)at[length]))
            return true;
    return false;
}

static bool matches(const struct known_name *known, const char *name) {
    switch (known->match) {
    case MATCH_WHOLE: return *name == *known->text && !strcmp(name, known->text);
    case MATCH_START: return *name == *known->text && text_starts_with(name, known->text);
    case MATCH_START_ANY_CASE: return !strncasecmp(name, known->text, strlen(known->text));
    case MATCH_WORD: return has_word(name, known->text);
    case MATCH_PART: return strstr(name, known->text) != NULL;
    }
    return false;
}

const struct known_name *known_name_find(const struct known_name *list, const char *name) {
    for (; list->text; list++)
        if (matches(list, name)) return list;
    return NULL;
}
