/* The table of names, by the software that writes them. Of the rows of a role, the first that fits wins. */
#include "core/knowledge/knowledge.h"

/* clang-format off */
#define EXACT .match = MATCH_GLOB
#define ANY_CASE .match = MATCH_ANY_CASE
#define WORD .match = MATCH_WORD

#define GPU .part = STATE_GPU_WAIT
#define THREAD .part = STATE_THREAD_WAIT
#define LOCK THREAD, .is_lock = true
#define OTHERS .part = STATE_COMMUNICATION
#define IO .part = STATE_IO
#define IO_OR_PIPE IO, .may_be_pipe = true
#define SLEEP .part = STATE_SLEEP

#define WORK .is_work = true
#define RENDERING GPU, WORK, .meaning = "waiting for the GPU to render", \
    .remedy = "Give RTX less to do: --/rtx/post/dlss/execMode=0, or Isaac Lab's performance rendering mode."
#define NO_VIEWPORT "If nobody watches the viewport, set disable_viewport_updates, or pass --no-window."

#define FAMILY(name) ANY_CASE, .family = FAMILY_##name
/* Inductor names a kernel for every operator that it fused, also for a collective whose result it only reads. */
#define COLLECTIVE FAMILY(COMMUNICATION), .unless = "triton_*_fused*"

const struct known_name KNOWN_NAMES[] = {
    /* The words in programs' own names */
    {TURN_WORDS, "step|iter|iteration|batch|frame|tick|timestep", WORD},
    {FRAME_WORDS, "frame", WORD},
    {EPOCH_WORDS, "epoch|episode", WORD},
    {LAYER_WORDS, "layer|layers|blocks", WORD},
    {IDLE_WORDS, "wait|waiting|poll|sleep|idle|heartbeat", WORD},
    {EVALUATION_WORDS, "eval|evaluate|evaluation|val|validate|validation|test|testing", WORD},
    {STEP_WORDS, "step|iter|iteration|batch|frame", ANY_CASE},
    {INPUT_ZONES, "data|*dataload*|*data[ _-]load*|load[ _-]data*|load[ _-]batch*|next[ _-]batch*", ANY_CASE},
    {INPUT_ZONES, "get[ _-]batch*|fetch[ _-]batch*|IteratorGetNext*", ANY_CASE},
    {OPTIMIZER_ZONES, "*optimi[sz]er*|optim[ ._]step*", ANY_CASE},
    {DELEGATING_PLACES, "backward|bwd", WORD},
    {PREDICTION_WORDS, "predict|score", WORD},
    {TRAINING_FUNCTIONS, "train|training", WORD},

    /* Tracy */
    {LOCK_WAITS, "*", LOCK},

    /* Inference engines: vLLM, SGLang and TensorRT-LLM */
    {ENGINE_STEPS, "execute_*context_*generation_*|execute_new_*_cached_*|step[* bs=*|*_forward_step *ctx reqs*", EXACT},
    {DECODE_STEPS, "*context_0(*|execute_new_0_*|*: 0 ctx reqs*", EXACT},
    {DECODE_STEPS, "step?DECODE*|step?TARGET_VERIFY*|step?DRAFT*|step?IDLE*", EXACT},

    /* Kit */
    {KIT_MARKERS, "App Update|App Main loop", EXACT},
    {ENVIRONMENT_STEPS, "*ManagerBasedRLEnv.step*|*DirectRLEnv.step*|*DirectMARLEnv.step*|*ManagerBasedEnv.step*", EXACT},
    {PHYSICS_SUBSTEPS, "fetchResults::waitForCompletion", EXACT},
    {POLICY_UPDATES, "*PPO.update*|*PPO._update*|*PPO.train*|*Distillation.update*", EXACT},
    {MEASUREMENT_STARTS, "*Measurement] Start*", EXACT},
    {MEASUREMENT_ENDS, "*Measurement] End*", EXACT},
    {KIT_THREADS, "carb.*|Omniverse Kit*", ANY_CASE},
    {NEVER_MARKERS, "App::beginUpdate", EXACT},
    {NOISE_NAMES, "*Thread waiting*|Waiting...|Wait for task|Coroutine yield*", .group = NOISE_IDLE},
    {NOISE_NAMES, "Rate limit sleep|Timer *ns. Error is *|FrameCompletionMonitor*", .group = NOISE_IDLE},
    {NOISE_NAMES, "Carbonite::*|carb::*", .group = NOISE_FRAMEWORK},
    {NOISE_NAMES, "Executing task|Running fiber", .group = NOISE_SCHEDULER},
    {ZONE_MEANINGS, "App Update|App Main loop", .meaning = "one frame"},
    {ZONE_MEANINGS, "UsdFileOp|UsdFileOp::*", .meaning = "opening or creating a stage; usual in startup and loading"},
    {ZONE_MEANINGS, "UsdContext::Impl::render", .meaning = "the USD context rendering"},
    {ZONE_MEANINGS, "RtxHydraEngine::render*", .meaning = "RTX passes"},
    {ZONE_MEANINGS, "Hydra render views*", .meaning = "the Hydra delegate"},
    {ZONE_MEANINGS, "OmniGraph::*|ComputeGraphImpl::*", .meaning = "graph evaluation"},
    {ZONE_MEANINGS, "GeoTreeNode::*|Fabric::*", .meaning = "filling the scene; usual in loading and runtime"},
    {WRAPPER_ZONES, "App Main loop|Dispatch Event: *|Notify observers*|UsdContext hydraRender", EXACT},
    {WRAPPER_ZONES, "Poll HydraEngines sync|hydraRenderingThread", EXACT},
    {NUMBERED_ZONES, "*frame submission index #*|RTX Rendering: ?F: #]*|*Frame: #]*", EXACT},
    {RENDER_PRODUCTS, "*ViewportTexture_*", .short_name = "viewport", .remedy = NO_VIEWPORT},
    {RENDER_PRODUCTS, "*HydraTextures/*|*rtaTexturesMC_*", .short_name = "camera"},
    {PROFILER_ZONES, "ScopedGzJsonFile.writeFile*", EXACT},
    {TRACED_CALLS, "* (Python)|* (C)", .unless = "Coroutine yield*"},
    {MASKED_ZONES, "PhysX simulate", .beside = "fetchResults::*"},
    {OUTPUT_SIGNS, "*Waiting for RtPso async group async compilation*",
     .meaning = "the shader cache was cold, so this run compiled shaders. Run it again, and measure that run"},

    /* What holds a Kit app up. The remedies are those that NVIDIA and Kit's users give. */
    {ZONE_WAITS, "Thread waiting...|FrameCompletionMonitor*", THREAD},
    {ZONE_MEANINGS, "Present Frame|PresentFrame", GPU, WORK, .beside = "App Update",
     .meaning = "waiting for an image to draw into; long if the GPU lags or the display is virtual",
     .remedy = "If the GPU is busy, give RTX less to draw. If it idles, the display is the limit: run headless."},
    {ZONE_MEANINGS, "CommandList::waitForLastSubmission*", RENDERING, .short_name = "CommandList::waitForLastSubmission"},
    {ZONE_MEANINGS, "waitUntilDone", RENDERING, .beside = "RenderGraph::beginFrame*"},
    {ZONE_MEANINGS, "/app/hydraEngine/waitIdle", GPU, .meaning = "waiting until the GPU has finished the frame",
     .remedy = "Try --/app/hydraEngine/waitIdle=false, unless sensors are read in the same frame."},
    {ZONE_MEANINGS, "resolveSamplerFeedback", .meaning = "texture streaming; it stalls once for each camera",
     .remedy = "Try --/rtx-transient/resourcemanager/enableTextureStreaming=false, which takes more GPU memory."},
    {ZONE_MEANINGS, "GizmoController *", .meaning = "the viewport's handles; slow in a large scene",
     .remedy = "Try --/persistent/app/viewport/gizmo/enabled=false."},
    {ZONE_MEANINGS, "*ViewportTexture_*", WORK, .meaning = "drawing a viewport", .remedy = NO_VIEWPORT},
    {ZONE_MEANINGS, "*HydraTextures/*|*rtaTexturesMC_*", WORK, .meaning = "drawing one camera's image",
     .remedy = "Draw fewer or smaller images, or use one tiled camera in place of many."},
    {ZONE_MEANINGS, "Rate limit sleep|Synchronize with present thread", SLEEP, .is_cap = true,
     .meaning = "the frame cap; on by default in the full app",
     .remedy = "To measure the work itself, lift the cap with --/app/runLoops/main/rateLimitEnabled=false."},
    {ZONE_MEANINGS, "fetchResults::waitForCompletion", THREAD, WORK, .call_noun = "substep",
     .meaning = "waiting for PhysX",
     .remedy = "Use fewer substeps or simpler colliders. With physics on the GPU, try --/physics/suppressReadback=true."},
    {ZONE_MEANINGS, "fetchResults::updateRenderTransforms|updateRenderTransforms|FabricManager::update",
     .meaning = "publishing poses after each substep",
     .remedy = "If nothing reads the poses from USD, try --/physics/updateToUsd=false."},
    {ZONE_MEANINGS, "FlushBatchedContactReport", .meaning = "contact callbacks",
     .remedy = "If nothing listens for contacts, try --/physics/disableContactProcessing=true."},
    {ZONE_MEANINGS, "Lock USD", LOCK, .meaning = "waiting for the stage's lock",
     .remedy = "Try --/app/useFabricSceneDelegate=true, so that rendering reads Fabric and not the stage."},

    /* PyTorch */
    {FRAMEWORK_STEPS, "ProfilerStep#*", EXACT},
    {NEVER_MARKERS, "aten::*|autograd::*|torch::autograd::*|c10d::*", EXACT},
    {NAME_SUFFIXES, ", seq = |, op_id = ", EXACT},
    {DELEGATED_RANGES, "autograd::engine*", EXACT},
    {DELEGATING_PLACES, "pt_autograd*", EXACT},
    {QUEUE_PLACES, "*DataLoader*", .unless = "*SingleProcess*"},
    {FORK_SIGNS, "*_MultiProcessingDataLoaderIter*", EXACT},
    {PYTHON_WRAPPERS, "_call_impl|decorate_context|decorate_autocast|_use_grad", EXACT},
    {MODEL_FUNCTIONS, "forward", EXACT},
    {OPTIMIZER_FILES, "*torch/optim/*", EXACT},
    {PROFILER_FILES, "*torch/autograd/profiler.py*", EXACT},
    /* Its profiler leaves out the folder that a package is installed in. */
    {LIBRARY_FILES, "torch/*|torchvision/*", EXACT},

    /* Python */
    {NOISE_NAMES, GIL_HOLDING "|" GIL_WAITING, .group = NOISE_GIL},
    {GIL_WAITS, GIL_WAITING, .part = STATE_GIL_WAIT},
    {PYTHON_WAITS, "sleep|time.sleep", SLEEP},
    {PYTHON_WAITS, "lock.acquire|RLock.acquire|SemLock.acquire|SimpleQueue.get|waitpid", THREAD},
    {PYTHON_WAITS, "poll.poll|epoll.poll|socket.recv*", IO_OR_PIPE},
    {PYTHON_WAITS, "socket.send*|socket._accept|socket.connect|BufferedReader.read*|BufferedWriter.*|FileIO.*", IO},
    {PYTHON_WAITS, "TextIOWrapper.*|fsync", IO},
    {QUEUE_PLACES, "*/multiprocessing/*|*/concurrent/futures/*|*/subprocess.py*", EXACT},
    {HOOKED_ZONES, "__main__.*|argparse.*|importlib.*|posixpath.*|threading.*|gettext.*|genericpath.*", EXACT},
    {SET_UP_RANGES, "*<module>*|*_find_and_load*|*Thread.start*|*Process.start*", EXACT},
    {HOOKED_NVTX, "nvtx.nvtx.__enter__", EXACT},
    {LIBRARY_FILES, "*site-packages*|*dist-packages*|*/lib/python*|*/lib64/python*|*\\Lib\\*|*<frozen *", EXACT},
    /* Generated code. The user's own is in <stdin>, <string> and <ipython-input>. */
    {LIBRARY_FILES, "<[!si]*", EXACT},
    {PYTHON_PROGRAMS, "*python*|*.py|*.py *|*torchrun*|*jupyter*|pt_main_thread", ANY_CASE},
    {PYTHON_IMPORTERS, "*importlib[./]_bootstrap*", EXACT},
    {PYTHON_LAUNCHERS, "*runpy*", EXACT},
    {PYTHON_WRAPPERS, "wrapper|wrapped", WORD},
    {PYTHON_WRAPPERS, "inner|inner_f|new_method|<lambda>|<genexpr>|<listcomp>|<dictcomp>|<setcomp>", EXACT},
    {WRAPPER_FILES, "*decorators.py|*decorator.py|*contextlib.py|*/functools.py|<class *", EXACT},
    {PYTHON_JOINS, "wait|join|_wait_for_tstate_lock|select|poll|accept|_try_wait", EXACT},
    {EVENT_LOOPS, "serve_forever|run_forever|_run_once", EXACT},
    {RUNTIME_LIBRARIES, "libpython*|python3*|python", EXACT},
    {INTERPRETERS, "libpython*|python*", EXACT},
    {ENTRY_FUNCTIONS, "<module>|_bootstrap*|_PyEval*|PyEval*|Py_*", EXACT},
    {COLLECTOR_FUNCTIONS, "gc_collect*|_PyGC_Collect*|collect_with_callback*|collect_generations*", EXACT},
    {COLLECTOR_FUNCTIONS, "deduce_unreachable*|move_unreachable*|subtract_refs*|update_refs*|visit_decref*", EXACT},
    {COLLECTOR_FUNCTIONS, "visit_reachable*", EXACT},

    /* The OS, and the runtimes of C and C++ */
    {OS_WAITS, "pthread_mutex_lock|pthread_spin_lock|mtx_lock|flock|lockf|pthread_mutex_timedlock*", LOCK},
    {OS_WAITS, "pthread_mutex_clocklock*|pthread_rwlock_rd*|pthread_rwlock_wr*|pthread_rwlock_timed*", LOCK},
    {OS_WAITS, "pthread_rwlock_clock*", LOCK},
    {OS_WAITS, "pthread_cond_wait*|pthread_cond_timedwait*|pthread_cond_clockwait*|pthread_barrier_wait*", THREAD},
    {OS_WAITS, "pthread_join*|pthread_timedjoin*|sem_wait*|sem_timedwait*|sem_clockwait*|semop*|semtimedop*", THREAD},
    {OS_WAITS, "futex*|wait*|mq_receive*|mq_timedreceive*|msgrcv*|system*|pclose*|sigwait*|sigtimedwait*", THREAD},
    {OS_WAITS, "WaitFor*|SleepConditionVariable*", THREAD},
    {OS_WAITS, "sleep|usleep|nanosleep|clock_nanosleep|thrd_sleep|pause|sigsuspend|Sleep|SleepEx", SLEEP},
    {OS_WAITS, "read|readv|write|writev|poll|ppoll|select|pselect|recv|recvmsg|fread|fgets|epoll_wait*", IO_OR_PIPE},
    {OS_WAITS, "epoll_pwait*", IO_OR_PIPE},
    {OS_WAITS, "open*|fopen*|pread*|pwrite*|send*|recv*|accept*|stat*|fstat*|lstat*|ftruncate*|truncate*|rename*", IO},
    {OS_WAITS, "unlink*|getc*|fgetc*|getline*|getdelim*|putc*|fputc*|fputs*|puts*|sync*|aio_*|io_*", IO},
    {OS_WAITS, "posix_fallocate*|fallocate*|readdir*|mkdir*|close|fclose|fflush|fwrite|fsync|fdatasync|msync", IO},
    {OS_WAITS, "connect|getaddrinfo|creat|splice|copy_file_range", IO},
    {POLLING_CALLS, "*poll*|*select*", EXACT},
    {CONDITION_CALLS, "pthread_cond_*", EXACT},
    {INPUT_CALLS, "read*|pread*|fread*|fgets|getline|recv*|*poll*|*select|sem_*wait|pthread_cond_*wait", ANY_CASE},
    {INPUT_CALLS, "mq_*receive", ANY_CASE},
    {FORK_SIGNS, "fork", EXACT},
    {LIBRARY_FILES, "*/usr/lib*|*/lib/x86_64*|*/lib/aarch64*|/lib64/*|[*", EXACT},
    /* The last, empty pattern is a library that has no name. */
    {RUNTIME_LIBRARIES, "libc.so*|libc-*|ld-*|libpthread*|[*|", EXACT},
    {ENTRY_FUNCTIONS, "main|_start|__libc_start*|start_thread|clone*|__clone*|[*|std::*|void std::*|*{lambda*", EXACT},
    {ENTRY_FUNCTIONS, "execute_native_thread*", EXACT},

    /* Nsight Systems */
    {PROFILER_THREADS, "[NSys*|NSys *|CUPTI worker*", EXACT},
    {RUNTIME_LIBRARIES, "libToolsInjection*", EXACT},
    {INTERPRETERS, "libToolsInjection*", EXACT},
    {KEY_METRICS, "SM* Active|SM Issue|Tensor Active*|DRAM Read *|DRAM Write *|PCIe RX *|PCIe TX *", ANY_CASE},

    /* Vulkan and OpenGL */
    {PRESENT_CALLS, "vkQueuePresentKHR|glXSwapBuffers|eglSwapBuffers*|SwapBuffers|wglSwapBuffers", EXACT},
    {VULKAN_WAITS, "vkWait*|vkAcquireNextImage*|vkQueuePresent*|vkQueueWaitIdle*|vkDeviceWaitIdle*", GPU},
    {VULKAN_WAITS, "vkGetQueryPoolResults*", GPU},
    {OPENGL_WAITS, "*SwapBuffers*|*ClientWaitSync*|glFinish*|glReadPixels*|glMapBuffer*|glGetQueryObject*", GPU},
    {OPENGL_WAITS, "glGetTexImage*", GPU},

    /* MPI, NCCL and other collectives */
    {MPI_WAITS, "*", OTHERS},
    {COLLECTIVE_RANGES, "ncclComm*|MPI_*|gloo:*", OTHERS},
    {COLLECTIVE_RANGES, "nccl*|rccl*", ANY_CASE, OTHERS, .only_queues = true},
    {COLLECTIVE_RANGES, "allreduce|all_reduce|allgather|all_gather|reduce_scatter|reducescatter", WORD, OTHERS},
    {COLLECTIVE_RANGES, "alltoall|all_to_all", WORD, OTHERS},
    {MEETING_CALLS, "MPI_All*|MPI_Barrier|MPI_Reduce_scatter*|MPI_Win_fence*", EXACT},
    {NEVER_MEETINGS, "MPI_*|c10d::*", EXACT},
    {NEVER_MEETINGS, "send|recv|init|destroy", WORD},
    {NEVER_MARKERS, "MPI_*", EXACT},
    {NEVER_MARKERS, "nccl*", ANY_CASE},

    /* CUDA, HIP and oneAPI */
    {NEVER_MARKERS, "cub::*|thrust::*", EXACT},
    {NEVER_MARKERS, "cublas*|cudnn*|cufft*|cusparse*", ANY_CASE},
    {KERNEL_LAUNCH_CALLS, "cu*Launch*Kernel*|hip*Launch*Kernel*|urEnqueueKernelLaunch*", ANY_CASE},
    {SYNC_CALLS, "*Synchronize*|urQueueFinish|urEventWait", ANY_CASE},
    {QUERY_CALLS, "*EventQuery*|*StreamQuery*", ANY_CASE},
    {COPY_CALLS, "cuMemcpy*|cudaMemcpy*|hipMemcpy*", ANY_CASE},
    {ORDERING_CALLS, "*EventRecord*", ANY_CASE, .action = SYNC_RECORD_EVENT},
    {ORDERING_CALLS, "*StreamWaitEvent*", ANY_CASE, .action = SYNC_STREAM_TO_EVENT},
    {ORDERING_CALLS, "*EventQuery*", ANY_CASE, .action = SYNC_QUERY_EVENT},
    {ORDERING_CALLS, "*EventSynchronize*", ANY_CASE, .action = SYNC_EVENT},
    {ORDERING_CALLS, "*StreamSynchronize*", ANY_CASE, .action = SYNC_STREAM},
    {ORDERING_CALLS, "*DeviceSynchronize*|*CtxSynchronize*|*ThreadSynchronize*", ANY_CASE, .action = SYNC_DEVICE},
    {ASYNC_CALLS, "*Async*", ANY_CASE},
    {ALLOCATION_CALLS, "cudaMalloc*|cudaFree*|cudaHostAlloc*|cudaHost*Register*|cuMemAlloc*|cuMemFree*", ANY_CASE},
    {ALLOCATION_CALLS, "cuMemHostAlloc*|cuMemHost*Register*|hipMalloc*|hipFree*|hipExtMalloc*", ANY_CASE},
    {ALLOCATION_CALLS, "hipHostMalloc*|hipHostAlloc*|hipHostFree*|hipHost*Register*|*MemCreate|*MemRelease", ANY_CASE},
    {ALLOCATION_CALLS, "*MemMap|*MemUnmap|*MemSetAccess|*MemAddressReserve|*MemAddressFree|urUSM*Alloc", ANY_CASE},
    {ALLOCATION_CALLS, "urUSMFree", ANY_CASE},
    {GRAPH_BEGIN_CALLS, "*StreamBeginCapture*", ANY_CASE},
    {GRAPH_END_CALLS, "*StreamEndCapture*", ANY_CASE},

    /* The families of kernels */
    {KERNEL_FAMILIES, "nccl*|rccl*|nvshmem*|msccl*|oneccl*|*cross_device_reduce*|*all_reduce*|*allreduce*", COLLECTIVE},
    {KERNEL_FAMILIES, "*all_gather*|*allgather*|*reduce_scatter*|*reducescatter*|*all_to_all*|*alltoall*", COLLECTIVE},
    {KERNEL_FAMILIES, "deep_ep::*dispatch|deep_ep::*combine|deep_ep::*notify*|deep_ep::barrier", COLLECTIVE},
    {KERNEL_FAMILIES, "*attention*|*attn*|*fmha*|*flash_fwd*|*flash_bwd*|*sdpa*", FAMILY(ATTENTION)},
    {KERNEL_FAMILIES, "*conv[0-9_]*|*_conv|*convol*|*fprop*|*dgrad*|*wgrad*|*[sh]cudnn*", FAMILY(CONVOLUTION)},
    {KERNEL_FAMILIES, "*winograd*|*implicit_gemm*|igemm_[fbw]??_*|miopen*conv*", FAMILY(CONVOLUTION)},
    {KERNEL_FAMILIES, "*gemm*|*gemv*|*matmul*|nvjet_*|splitKreduce*|triton_tem_*mm*|Cijk_*|wvSplitK*", FAMILY(MATMUL)},
    {KERNEL_FAMILIES, "*layer_norm*|*layernorm*|*batch_norm*|*batchnorm*|bn_[fb]w*", FAMILY(NORMALISATION)},
    {KERNEL_FAMILIES, "*group_norm*|*groupnorm*|*rms_norm*|*rmsnorm*|*instance_norm*|*softmax*", FAMILY(NORMALISATION)},
    {KERNEL_FAMILIES, "*reduce*|*reduction*|triton_red_*|triton_per_*", FAMILY(REDUCTION)},
    {KERNEL_FAMILIES, "*elementwise*|*pointwise*|multi_tensor_apply*|triton_poi_*|fused_dropout*", FAMILY(ELEMENTWISE)},

    /* The wrapper kernels of PyTorch, CUTLASS, Thrust, CUB and Kokkos */
    {WRAPPER_KERNELS, "vectorized_elementwise_kernel", .short_name = "vectorized"},
    {WRAPPER_KERNELS, "unrolled_elementwise_kernel", .short_name = "unrolled"},
    {WRAPPER_KERNELS, "elementwise_kernel", .short_name = "strided"},
    {WRAPPER_KERNELS, "elementwise_kernel_with_index", .short_name = "with index"},
    {WRAPPER_KERNELS, "index_elementwise_kernel", .short_name = "indexed"},
    {WRAPPER_KERNELS, "_scatter_gather_elementwise_kernel", .short_name = "scattered"},
    {WRAPPER_KERNELS, "distribution_elementwise_grid_stride_kernel", .short_name = "random"},
    {WRAPPER_KERNELS, "reduce_kernel", .short_name = "reduce"},
    {WRAPPER_KERNELS, "multi_tensor_apply_kernel", .short_name = "foreach"},
    {WRAPPER_KERNELS, "Kernel|Kernel2|device_kernel", EXACT},
    {WRAPPER_KERNELS, "_kernel_agent", .short_name = "Thrust"},
    {WRAPPER_KERNELS, "static_kernel", .short_name = "CUB"},
    {WRAPPER_KERNELS, "transform_kernel", .short_name = "CUB transform"},
    {WRAPPER_KERNELS, "cuda_parallel_launch_*", .short_name = "Kokkos"},
    {WRAPPER_PLUMBING, "void|bool|char|short|int|long|float|double|signed|unsigned|const|true|false|unnamed", ANY_CASE},
    {WRAPPER_PLUMBING, "anonymous|namespace|lambda|instance|operator|T[0-9]|T[0-9][0-9]|Half|__half", ANY_CASE},
    {WRAPPER_PLUMBING, "BFloat16|__nv_bfloat16|complex|array|tuple|OpaqueType|gpu_kernel_impl*", ANY_CASE},
    {WRAPPER_PLUMBING, "gpu_index_kernel|BinaryFunctor|[AB]UnaryFunctor|ReduceOp|func_wrapper_t", ANY_CASE},
    {WRAPPER_PLUMBING, "TensorList*Metadata|FusedOptimizerTensorListMetadata|enable_sm*|ParallelForAgent", ANY_CASE},
    {WRAPPER_PLUMBING, "functor|for_each_f|*_transform_f|wrapped_function|op_wrapper*|policy*|*_iterator", ANY_CASE},
    {WRAPPER_PLUMBING, "device_ptr|pointer|use_default|no_stencil_tag|always_true_predicate|ParallelFor", ANY_CASE},
    {WRAPPER_PLUMBING, "ParallelReduce|ParallelScan*|CombinedFunctorReducer|__nv_*_wrapper_t|__nv_dl_tag", ANY_CASE},
    {WRAPPED_PREFIXES, "CUDAFunctorOnSelf_|CUDAFunctorOnOther_|CUDAFunctor_|_cuda_", EXACT},
    {WRAPPED_SUFFIXES, "_impl|_out|_cuda|_kernel|_cuda|_functor|Functor|Ops", EXACT},
    {KEPT_NAMESPACES, "deep_ep::", EXACT},

    /* The makers of GPUs, and their tools */
    {MAKER_DEVICES, "AMD*|*Radeon*|*Instinct*", ANY_CASE, .short_name = "AMD"},
    {MAKER_DEVICES, "Intel*", ANY_CASE, .short_name = "Intel"},
    {MAKER_DEVICES, "NVIDIA*|Tesla*|*GeForce*|Quadro*", ANY_CASE, .short_name = "NVIDIA"},
    {MAKER_CALLS, "hip*", ANY_CASE, .short_name = "AMD"},
    {MAKER_CALLS, "ur*|ze*", ANY_CASE, .short_name = "Intel"},
    {MAKER_CALLS, "cu*", ANY_CASE, .short_name = "NVIDIA"},
    {KERNEL_PROFILERS, "AMD",
     .remedy = "ROCm Compute Profiler is the next tool: profile that kernel with rocprof-compute."},
    {KERNEL_PROFILERS, "Intel",
     .remedy = "VTune Profiler is the next tool: profile that kernel with its gpu-hotspots analysis."},
    {KERNEL_PROFILERS, "NVIDIA", .remedy = "Nsight Compute is the next tool: profile that kernel with ncu."},
    {KERNEL_PROFILERS, "*", .remedy = "Profile that kernel with the kernel profiler of the device's maker."},
    {GRAPHICS_PROFILERS, "AMD", .remedy = "Radeon GPU Profiler is the next tool."},
    {GRAPHICS_PROFILERS, "Intel", .remedy = "Intel's Graphics Performance Analyzers are the next tool."},
    {GRAPHICS_PROFILERS, "NVIDIA", .remedy = "Nsight Graphics is the next tool."},
    {GRAPHICS_PROFILERS, "*", .remedy = "The frame profiler of the device's maker is the next tool."},
    {0},
};
/* clang-format on */
