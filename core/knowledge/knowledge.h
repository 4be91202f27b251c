/* What we know of the names that Kit, PyTorch, the GPU's libraries, Python and the OS write. It is one table,
 * in known_names.c, to which a team's settings add rows. */
#pragma once

#include "core/base/pool.h"
#include "core/knowledge/thread_state.h"

/* What a row says of a name, which may have several roles. After a colon is the field for its value. */
enum name_role {
    NO_ROLE,
    /* The loop */
    KIT_MARKERS,        /* whole names, the preferred one first */
    FRAMEWORK_STEPS,    /* other frameworks' own steps */
    ENGINE_STEPS,       /* an inference engine's, whose names tell what each did */
    DECODE_STEPS,       /* those among them that read no prompt */
    ENVIRONMENT_STEPS,  /* of a simulator that drives Kit */
    PHYSICS_SUBSTEPS,   /* comes once in each substep of such a step */
    POLICY_UPDATES,     /* the learner's turn after a rollout */
    EVALUATION_WORDS,   /* the zone evaluates a model, and does not train it */
    SET_UP_RANGES,      /* imports and the starting of workers, in which nothing is a loop */
    MEASUREMENT_STARTS, /* the marks around what a benchmark measures */
    MEASUREMENT_ENDS,
    PRESENT_CALLS, /* calls that end a frame */
    NEVER_MARKERS, /* what repeats, but is never a frame */
    TURN_WORDS,    /* the zone is one turn of a loop */
    FRAME_WORDS,   /* that turn is called a frame, not a step */
    EPOCH_WORDS,   /* the zone is many turns */
    LAYER_WORDS,   /* the zone is a part of a model */
    IDLE_WORDS,    /* the zone is a wait */
    STEP_WORDS,    /* a number after this word counts the turns */
    /* Zones */
    NOISE_NAMES,   /* hidden at first: group */
    ZONE_MEANINGS, /* explained to the user: meaning. A row's other values give it the next four roles too. */
    ZONE_WAITS,    /* the thread does no work in these: part */
    ZONE_REMEDIES, /* what to try where one holds the loop up: remedy */
    NEEDED_WORK,   /* such a zone can be made cheaper, but is no fault */
    SHORT_NAMES,   /* what sentences call it: short_name */
    WRAPPER_ZONES, /* only call other code */
    NUMBERED_ZONES,   /* one zone whatever their numbers, which the pattern has as # */
    RENDER_PRODUCTS,  /* draw one image, whose size follows in the name as _WxH: short_name */
    PROFILER_ZONES,   /* the profiler's own work */
    TRACED_CALLS,     /* Kit's profiler makes one of every Python call */
    MASKED_ZONES,     /* have zones inside them, unless the profiler was told to leave those out */
    OUTPUT_SIGNS,     /* lines of a program's output that bear on its speed: meaning */
    NAME_SUFFIXES,    /* plain text that opens the changing tail of a name, before its number */
    INPUT_ZONES,      /* fetch a step's input */
    OPTIMIZER_ZONES,  /* update a model's weights */
    DELEGATED_RANGES, /* a helper thread does the main thread's work in these */
    HOOKED_ZONES,     /* Python functions that nobody marks by hand, so a tracing hook is at work */
    HOOKED_NVTX,      /* that hook follows the nvtx module itself */
    /* PyTorch */
    PYTORCH_SIGNS, /* ranges and kernels that only it has */
    OPERATOR_ZONES,
    OPERATOR_FORMULAS,  /* operators whose arithmetic follows from their inputs: formula */
    VALUED_OPERATORS,   /* those among them that need their inputs' values too */
    CALL_WRAPPERS,      /* its Python functions that only pass a call on, which are noise in stacks */
    MODULE_DOMAINS,     /* the NVTX domain in which nsys marks nn.Modules */
    MODULE_ZONES,       /* the ranges in it that are modules */
    BACKWARD_NODES,     /* ranges of the backward pass */
    COMPILED_REGIONS,   /* a call of compiled code, whose numbers tell which compilation it runs */
    COMPILING_ZONES,    /* torch.compile is at work */
    INLINE_LOADERS,     /* a DataLoader without workers */
    COLLECTIVE_RECORDS, /* operators that have the size of a collective */
    DDP_FORWARDS,       /* DistributedDataParallel sends a model's buffers in these */
    ANOMALY_FILES,      /* anomaly detection formats its tracebacks in these */
    LOADER_REMEDIES,    /* for a wait for input in this zone: remedy */
    BOUND_REMEDIES,     /* for this zone as the largest part of a step: remedy */
    SYNC_REMEDIES,      /* for a wait for the GPU in this operator: remedy */
    /* Waits. The first eight give a thread's state: part */
    OS_WAITS,
    MPI_WAITS,
    VULKAN_WAITS,
    OPENGL_WAITS,
    GIL_WAITS,
    PYTHON_WAITS, /* traced calls of built-in functions */
    LOCK_WAITS,   /* for a lock that the profiler follows, under the lock's own name */
    COLLECTIVE_RANGES,
    MEETING_CALLS,     /* no rank leaves these before all have come */
    NEVER_MEETINGS,    /* any other communication that does not bring all ranks together */
    POLLING_CALLS,     /* OS calls that wait until a pipe or a socket is ready */
    CONDITION_CALLS,   /* OS calls that wait on a condition variable, as a wait for the GIL does */
    INPUT_CALLS,       /* OS calls in which a thread may wait for a step's input */
    POOL_PLACES,       /* zones from Python samples that wait for an executor's workers */
    QUEUE_PLACES,      /* Python files and zones in which reading or polling is waiting on a queue */
    DELEGATING_PLACES, /* where a framework's own thread does the caller's work */
    FORK_SIGNS,        /* calls and zones that show that workers were forked */
    /* Stacks and threads */
    LIBRARY_FILES,       /* paths of code that is not the user's own */
    PROFILER_FILES,      /* Python files of the profiler that recorded the stack */
    RUNTIME_LIBRARIES,   /* what every program runs on, so that naming it tells nothing */
    INTERPRETERS,        /* libraries whose functions only run or trace other code */
    ENTRY_FUNCTIONS,     /* where every stack begins */
    GIL_FUNCTIONS,       /* native functions that take or yield the GIL */
    COLLECTOR_FUNCTIONS, /* native functions of Python's garbage collector */
    PYTHON_PROGRAMS,     /* commands and processes */
    PYTHON_IMPORTERS,    /* files of the import machinery */
    PYTHON_LAUNCHERS,    /* files that run a module as the main program */
    PYTHON_WRAPPERS,     /* functions that only pass a call on, or have no name of their own */
    WRAPPER_FILES,       /* a library's files of such functions */
    PYTHON_JOINS,        /* library functions that wait for other threads, processes or clients */
    WAITING_FILES,       /* the standard library's files of those */
    EVENT_LOOPS,         /* library functions whose loop turns whenever something arrives */
    SCAN_FUNCTIONS,      /* the interpreter's own, for `in` on a sequence */
    EXIT_CALLS,          /* of the OS, which Python makes as it shuts down */
    TRAINING_FUNCTIONS,  /* their loop is one of steps */
    PREDICTION_WORDS,    /* between a few of the steps, such a function is an evaluation too */
    MODEL_FUNCTIONS,     /* their loop is one of a model's layers */
    OPTIMIZER_FILES,     /* their code ends a step of training */
    PROFILER_THREADS,
    COLLECTIVE_THREADS, /* they run collectives for the main thread */
    WAKING_CALLS,
    THREAD_STARTS, /* the C library runs a thread from these */
    JOIN_CALLS,
    WORKER_PIPES, /* Python files in which a read is from a worker process */
    KIT_THREADS,  /* only a Kit app has these */
    /* Calls of CUDA, HIP and oneAPI */
    KERNEL_LAUNCH_CALLS, /* must start a kernel */
    SYNC_CALLS,          /* only wait */
    QUERY_CALLS,         /* ask whether work is done */
    ORDERING_CALLS,      /* tie work to an event, a stream or a device: action */
    COPY_CALLS,
    ASYNC_CALLS,       /* return before their work is done */
    ALLOCATION_CALLS,  /* get or free memory */
    GRAPH_BEGIN_CALLS, /* after these, launches are recorded into a graph and start nothing */
    GRAPH_END_CALLS,
    /* Kernels and devices */
    KERNEL_FAMILIES, /* what the kernel computes: family */
    WRAPPER_KERNELS, /* only run what their template arguments name; any tag to show after that: short_name */
    WRAPPER_PLUMBING, /* template arguments that say nothing of what a wrapper runs */
    WRAPPED_PREFIXES, /* plain text that is cut from the start of a wrapped name, in this order */
    WRAPPED_SUFFIXES, /* the same for its end */
    NAMELESS_KERNELS, /* short names that say nothing */
    FP32_KERNELS, /* by full name: libraries' kernels that multiply matrices in FP32 without tensor cores, or
                     with three passes */
    LAYOUT_KERNELS, /* convert between NCHW and NHWC */
    SOFTMAX_KERNELS,
    WAITING_KERNELS,    /* are there to pass time, or to wait */
    COLLECTIVE_KINDS,   /* of a communication kernel or its range: short_name */
    KEPT_NAMESPACES,    /* plain text without which a kernel's short name says too little */
    KEY_METRICS,        /* the GPU metrics that say the most, in the order that they are shown */
    PLAIN_DEVICES,      /* have no tensor cores, although their generation does */
    MAKER_DEVICES,      /* who made the device: short_name */
    MAKER_CALLS,        /* whose API the call is: short_name */
    KERNEL_PROFILERS,   /* by that maker's name, the tool for a slow kernel: remedy */
    GRAPHICS_PROFILERS, /* and for slow drawing: remedy */
    NAME_ROLE_COUNT
};

enum noise_group {
    NOISE_IDLE,
    NOISE_FRAMEWORK,
    NOISE_SCHEDULER,
    NOISE_GIL,
    NOISE_PYTORCH,
    NOISE_YOURS,
    NOISE_OF_TEAM, /* the first of a team's own; noise_group_count() says how many are in use */
    NOISE_GROUP_COUNT = NOISE_OF_TEAM + 16,
    NOISE_NONE
};

enum kernel_family {
    FAMILY_COMMUNICATION,
    FAMILY_ATTENTION,
    FAMILY_CONVOLUTION,
    FAMILY_MATMUL,
    FAMILY_NORMALISATION,
    FAMILY_REDUCTION,
    FAMILY_ELEMENTWISE,
    FAMILY_OTHER,
    FAMILY_OF_TEAM, /* the first of a team's own */
    FAMILY_COUNT = FAMILY_OF_TEAM + 32
};

/* What a call does to order work. */
enum sync_action {
    SYNC_RECORD_EVENT,
    SYNC_STREAM_TO_EVENT, /* makes a stream wait, and returns */
    SYNC_QUERY_EVENT,
    SYNC_EVENT, /* in these three the thread waits */
    SYNC_STREAM,
    SYNC_DEVICE,
    SYNC_NONE
};

/* How an operator's arithmetic follows from its inputs. */
enum formula {
    FORMULA_PRODUCT,
    FORMULA_PRODUCT_WITH_BIAS,
    FORMULA_CONVOLUTION,
    FORMULA_CONVOLUTION_BACKWARD,
    FORMULA_CONVOLUTION_INPUT_GRADIENT,
    FORMULA_ATTENTION,
    FORMULA_ATTENTION_BACKWARD,
    FORMULA_ELEMENTWISE, /* these two give only bytes */
    FORMULA_COPY,
};

enum name_match {
    MATCH_GLOB,     /* the text is the whole name, or a shell glob without escapes */
    MATCH_ANY_CASE, /* the same, ignoring case */
    MATCH_WORD,     /* it is a word of the name, in any case: "step" in "trainStep", but not in "steps" */
};

enum name_form { FORM_GLOB, FORM_WHOLE, FORM_START, FORM_PART };

struct known_name {
    enum name_role role;
    const char *text;
    enum name_match match;
    union {
        enum noise_group group;
        enum thread_state state;
        enum kernel_family family;
        enum sync_action action;
        enum formula formula;
    };
    const char *meaning, *short_name, *remedy; /* optional */
    const char *unless;                        /* optional: a glob, in any case, of names to pass over */
    const char *beside; /* optional: a common name has this role only in a capture with a zone of this glob */
    const char *call_noun; /* optional: what each call of the zone is */
    bool is_lock;
    bool is_cap;      /* the wait fills a step up to a set length */
    bool is_work;     /* see NEEDED_WORK */
    bool may_be_pipe; /* the call's file may be another thread's or process's queue */
    bool only_queues; /* a collective that runs as a kernel, which a later call may launch */
    bool is_teams;
    /* Worked out from the text, so that most rows need no fnmatch(). */
    uint8_t form; /* enum name_form */
    const char *literal;
};

#define GIL_HOLDING "Holding GIL"
#define GIL_WAITING "Waiting for GIL"

/* As written in known_names.c, where a text may be several patterns with | between them. */
extern const struct known_name KNOWN_NAMES[];

/* The team's last row of that role that matches; else the first built-in one; or NULL. */
const struct known_name *known_name_find(enum name_role role, const char *name);
/* The same for one of a capture's zones, with regard to the row's `beside`. */
const struct known_name *known_name_among(enum name_role role, const char *name, const struct pool *zones);
/* Whether any of the names has that role. */
bool known_name_in(enum name_role role, const struct pool *names);
/* The built-in rows of a role, in order, each with one pattern. A row without text ends them. */
const struct known_name *known_names(enum name_role role);

enum kernel_family family_of(const char *kernel);
