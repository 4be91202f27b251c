#include "core/knowledge/knowledge.h"

#include <ctype.h>
#include <string.h>

#include "core/base/text.h"
#include "core/knowledge/team.h"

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
    {WHOLE("Waiting..."),     .group = NOISE_IDLE},
    {WHOLE("Wait for task"),  .group = NOISE_IDLE},
    {WHOLE("Coroutine yield"), .group = NOISE_IDLE},
    {START("Carbonite::"),    .group = NOISE_FRAMEWORK},
    {START("carb::"),         .group = NOISE_FRAMEWORK},
    {WHOLE("Executing task"), .group = NOISE_SCHEDULER},
    {WHOLE("Running fiber"),  .group = NOISE_SCHEDULER},
    {WHOLE(GIL_HOLDING),      .group = NOISE_GIL},
    {WHOLE(GIL_WAITING),      .group = NOISE_GIL},
    {0},
};

const struct noise_group_text NOISE_GROUPS[NOISE_OF_TEAM] = {
    [NOISE_IDLE]      = {"idle",      "Thread waiting; blocked threads; the profiler's"},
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



#define GPU .part = STATE_GPU_WAIT
#define THREAD .part = STATE_THREAD_WAIT
#define LOCK .part = STATE_THREAD_WAIT, .is_lock = true
#define OTHERS .part = STATE_COMMUNICATION
#define IO .part = STATE_IO
#define IO_OR_PIPE .part = STATE_IO, .may_be_pipe = true
#define SLEEP .part = STATE_SLEEP

const struct known_name VULKAN_WAITS[] = {
    {START("vkWait"), GPU}, {START("vkAcquireNextImage"), GPU}, {START("vkQueuePresent"), GPU},
    {START("vkQueueWaitIdle"), GPU}, {START("vkDeviceWaitIdle"), GPU},
    {START("vkGetQueryPoolResults"), GPU},
    {0},
};

const struct known_name OPENGL_WAITS[] = {
    {PART("SwapBuffers"), GPU}, {PART("ClientWaitSync"), GPU},
    {START("glFinish"), GPU}, {START("glReadPixels"), GPU}, {START("glMapBuffer"), GPU},
    {START("glGetQueryObject"), GPU}, {START("glGetTexImage"), GPU},
    {0},
};

const struct known_name GIL_WAITS[] = {{WHOLE(GIL_WAITING), .part = STATE_GIL_WAIT}, {0}};

const struct known_name MPI_WAITS[] = {{PART(""), OTHERS}, {0}};

const struct known_name COLLECTIVE_RANGES[] = {
    {START("ncclComm"), OTHERS}, {ANY_CASE("nccl"), OTHERS, .only_queues = true},
    {ANY_CASE("rccl"), OTHERS, .only_queues = true}, {START("MPI_"), OTHERS}, {START("gloo:"), OTHERS},
    {WORD("allreduce"), OTHERS}, {WORD("all_reduce"), OTHERS}, {WORD("allgather"), OTHERS},
    {WORD("all_gather"), OTHERS}, {WORD("reduce_scatter"), OTHERS}, {WORD("reducescatter"), OTHERS},
    {WORD("alltoall"), OTHERS}, {WORD("all_to_all"), OTHERS},
    {0},
};

const struct known_name MEETING_CALLS[] = {
    {START("MPI_All")}, {WHOLE("MPI_Barrier")}, {START("MPI_Reduce_scatter")}, {START("MPI_Win_fence")}, {0},
};
const struct known_name NEVER_MEETINGS[] = {{WORD("send")}, {WORD("recv")}, {WORD("init")}, {WORD("destroy")}, {START("c10d::")}, {0}};

const struct known_name OS_WAITS[] = {
    {WHOLE("pthread_mutex_lock"), LOCK}, {WHOLE("pthread_spin_lock"), LOCK}, {WHOLE("mtx_lock"), LOCK},
    {WHOLE("flock"), LOCK}, {WHOLE("lockf"), LOCK},
    {START("pthread_mutex_timedlock"), LOCK}, {START("pthread_mutex_clocklock"), LOCK},
    {START("pthread_rwlock_rd"), LOCK}, {START("pthread_rwlock_wr"), LOCK},
    {START("pthread_rwlock_timed"), LOCK}, {START("pthread_rwlock_clock"), LOCK},
    {START("pthread_cond_wait"), THREAD}, {START("pthread_cond_timedwait"), THREAD},
    {START("pthread_cond_clockwait"), THREAD}, {START("pthread_barrier_wait"), THREAD},
    {START("pthread_join"), THREAD}, {START("pthread_timedjoin"), THREAD}, {START("sem_wait"), THREAD},
    {START("sem_timedwait"), THREAD}, {START("sem_clockwait"), THREAD}, {START("semop"), THREAD},
    {START("semtimedop"), THREAD}, {START("futex"), THREAD}, {START("wait"), THREAD},
    {START("mq_receive"), THREAD}, {START("mq_timedreceive"), THREAD}, {START("msgrcv"), THREAD},
    {START("system"), THREAD}, {START("pclose"), THREAD}, {START("sigwait"), THREAD},
    {START("sigtimedwait"), THREAD}, {START("WaitFor"), THREAD}, {START("SleepConditionVariable"), THREAD},
    {WHOLE("sleep"), SLEEP}, {WHOLE("usleep"), SLEEP}, {WHOLE("nanosleep"), SLEEP},
    {WHOLE("clock_nanosleep"), SLEEP}, {WHOLE("thrd_sleep"), SLEEP}, {WHOLE("pause"), SLEEP},
    {WHOLE("sigsuspend"), SLEEP}, {WHOLE("Sleep"), SLEEP}, {WHOLE("SleepEx"), SLEEP},
    {WHOLE("read"), IO_OR_PIPE}, {WHOLE("readv"), IO_OR_PIPE}, {WHOLE("write"), IO_OR_PIPE},
    {WHOLE("writev"), IO_OR_PIPE}, {WHOLE("poll"), IO_OR_PIPE}, {WHOLE("ppoll"), IO_OR_PIPE},
    {WHOLE("select"), IO_OR_PIPE}, {WHOLE("pselect"), IO_OR_PIPE}, {WHOLE("recv"), IO_OR_PIPE},
    {WHOLE("recvmsg"), IO_OR_PIPE}, {WHOLE("fread"), IO_OR_PIPE}, {WHOLE("fgets"), IO_OR_PIPE},
    {START("epoll_wait"), IO_OR_PIPE}, {START("epoll_pwait"), IO_OR_PIPE},
    {START("open"), IO}, {START("fopen"), IO}, {START("pread"), IO}, {START("pwrite"), IO},
    {START("send"), IO}, {START("recv"), IO}, {START("accept"), IO}, {START("stat"), IO},
    {START("fstat"), IO}, {START("lstat"), IO}, {START("ftruncate"), IO}, {START("truncate"), IO},
    {START("rename"), IO}, {START("unlink"), IO}, {START("getc"), IO}, {START("fgetc"), IO},
    {START("getline"), IO}, {START("getdelim"), IO}, {START("putc"), IO}, {START("fputc"), IO},
    {START("fputs"), IO}, {START("puts"), IO}, {START("sync"), IO}, {START("aio_"), IO}, {START("io_"), IO},
    {START("posix_fallocate"), IO}, {START("fallocate"), IO}, {START("readdir"), IO}, {START("mkdir"), IO},
    {WHOLE("close"), IO}, {WHOLE("fclose"), IO}, {WHOLE("fflush"), IO}, {WHOLE("fwrite"), IO},
    {WHOLE("fsync"), IO}, {WHOLE("fdatasync"), IO}, {WHOLE("msync"), IO}, {WHOLE("connect"), IO},
    {WHOLE("getaddrinfo"), IO}, {WHOLE("creat"), IO}, {WHOLE("splice"), IO}, {WHOLE("copy_file_range"), IO},
    {0},
};

const struct known_name POLLING_CALLS[] = {{PART("poll")}, {PART("select")}, {0}};

const struct known_name PYTHON_WAITS[] = {
    {WHOLE("sleep"), SLEEP}, {WHOLE("time.sleep"), SLEEP},
    {WHOLE("lock.acquire"), THREAD}, {WHOLE("RLock.acquire"), THREAD},
    {WHOLE("SemLock.acquire"), THREAD}, {WHOLE("SimpleQueue.get"), THREAD}, {WHOLE("waitpid"), THREAD},
    {WHOLE("poll.poll"), IO_OR_PIPE}, {WHOLE("epoll.poll"), IO_OR_PIPE}, {START("socket.recv"), IO_OR_PIPE},
    {START("socket.send"), IO}, {WHOLE("socket._accept"), IO}, {WHOLE("socket.connect"), IO},
    {START("BufferedReader.read"), IO}, {START("BufferedWriter."), IO}, {START("FileIO."), IO},
    {START("TextIOWrapper."), IO}, {WHOLE("fsync"), IO},
    {0},
};

const struct known_name QUEUE_PLACES[] = {
    {PART("/multiprocessing/")}, {PART("/concurrent/futures/")}, {PART("/subprocess.py")}, {PART("/dataloader.py")},
    {PART("DataLoader")}, {0},
};

const struct known_name COLLECTOR_FUNCTIONS[] = {
    {START("gc_collect")}, {START("_PyGC_Collect")},
    {START("collect_with_callback")}, {START("collect_generations")},
    {START("deduce_unreachable")}, {START("move_unreachable")},
    {START("subtract_refs")}, {START("update_refs")},
    {START("visit_decref")}, {START("visit_reachable")},
    {0},
};

const struct known_name DELEGATING_PLACES[] = {{WORD("backward")}, {WORD("bwd")}, {START("pt_autograd")}, {0}};

const struct known_name RUNTIME_LIBRARIES[] = {
    {START("libc.so")}, {START("libc-")}, {START("ld-")}, {START("libpthread")}, {START("libpython")},
    {START("python3")}, {WHOLE("python")}, {START("libToolsInjection")}, {START("[")}, {WHOLE("")}, {0},
};

const struct known_name INTERPRETERS[] = {{START("libpython")}, {START("python")}, {START("libToolsInjection")}, {0}};

const struct known_name ENTRY_FUNCTIONS[] = {
    {WHOLE("main")}, {WHOLE("<module>")}, {WHOLE("_start")}, {START("__libc_start")}, {WHOLE("start_thread")},
    {START("clone")}, {START("__clone")}, {START("_bootstrap")}, {START("[")}, {START("_PyEval")},
    {START("PyEval")}, {START("std::")}, {START("void std::")}, {PART("{lambda")}, {START("execute_native_thread")}, {START("Py_")}, {0},
};

const struct known_name PROFILER_THREADS[] = {{START("[NSys")}, {START("NSys ")}, {START("CUPTI worker")}, {0}};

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
    const struct known_name *teams = team_find(list, name);
    if (teams) return teams;
    for (; list->text; list++)
        if (matches(list, name)) return list;
    return NULL;
}
