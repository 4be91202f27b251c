#!/bin/sh
# nvtop-report record, with a stand-in for nsys; and with the real one too if REAL_NSYS names it.
# shellcheck disable=SC2016 # Scripts that are written here.
. tests/support/check.sh
hook=$PWD/core/command/record
mkdir "$work/bin" "$work/run"
cp tests/support/nsys "$work/bin"
cd "$work/run" || exit 1
unset NVTOP_REPORT_NSYS PYTHONPATH PYTHON_EXEC
export PATH="$work/bin:$PATH" XDG_CACHE_HOME="$work/cache" MOCK=new MOCK_FOLDER="$work" MOCK_EXPORT="$captures/kit-v1.sqlite"

tool() { printf '#!/bin/sh\n%s\n' "$2" >"$work/bin/$1" && chmod +x "$work/bin/$1"; }
tool py 'exit 0'
tool python 'exit 0'
tool mpirun 'echo "${MPI_NAME-mpirun (Open MPI)}"'
tool srun 'exit 0'
tool isaaclab.sh 'exit 0'
# Like the real one, it kills its ranks when it is interrupted.
tool torchrun 'while [ "$1" != --no-python ]; do shift; done; shift
RANK=0 "$@" & first=$!
RANK=1 "$@" &
trap "kill -s KILL 0" INT
wait $first $!'
echo "import os, torch" >train.py
echo "print(1)" >plain.py
echo "AppLauncher.add_app_launcher_args(parser)" >lab.py
printf '\177ELF libvulkan.so.1 libmpi.so.40' >app && chmod +x app

# records STATUS TEXT ARGUMENT...: it exits so, with TEXT on stderr.
records() {
    wanted=$1 text=$2
    shift 2
    "$program" record "$@" >"$work/out" 2>"$work/err"
    status=$?
    echo "status $status" && cat "$work/out" "$work/err"
    [ "$status" = "$wanted" ] && grep -qF -- "$text" "$work/err"
}
plans() {
    text=$1
    shift
    "$program" record --dry-run "$@" 2>&1 | tr -d "'" | tee /dev/stderr | grep -qF -- "$text"
}
mode_is() { [ "$(stat -c %a "$2")" = "$1" ]; }
printed() { grep -qF -- "$1" "$work/out"; }

check "no arguments point to record" gives 2 "nvtop-report record -- python"
check "so does a script" gives 2 "nvtop-report record -- python plain.py" plain.py
check "and a program" gives 2 "nvtop-report record -- ./app" app
check "record needs a command" gives 2 "needs a command" record
check "that exists" gives 2 "as in: python plain.py" record plain.py
check "its flags are its own" gives 2 "is for recording" --skip 1s "$MOCK_EXPORT"
check "a gate needs a baseline" gives 2 "--against" record --fail-above 5 py
check "that exists too" gives 2 "absent: No such file" record --against absent py
check "a time needs its unit" gives 2 "as in 30s" record --for 30 py
NVTOP_REPORT_NSYS=absent && export NVTOP_REPORT_NSYS
check "with no nsys, it says how to get one" gives 2 "conda-forge" record py
unset NVTOP_REPORT_NSYS

check "Python" plans "--trace=cuda,nvtx,osrt --python-sampling=true --force-overwrite=true --output=plain-1.nsys-rep python plain.py" python plain.py
check "PyTorch" plans "--python-sampling=true --trace-fork-before-exec=true" env A=1 python train.py
check "a native program" plans "--trace=cuda,nvtx,vulkan,osrt,mpi --sample=process-tree" ./app
check "a Kit app" plans "./app my.kit --/app/profilerBackend=nvtx --/app" ./app my.kit
check "Isaac Lab" plans "lab.py --kit_args=--/app/profilerBackend=nvtx --/app" isaaclab.sh -p lab.py
check "whose own arguments stand" plans "left as they are" isaaclab.sh -p lab.py --kit_args=--x
check "torchrun" plans "torchrun --standalone --nproc-per-node 2 --no-python $work/bin/nsys profile" torchrun --standalone --nproc-per-node 2 train.py
check "with a module" plans "rank%q{RANK} python -u -m my.train -m" python -m torch.distributed.run -m my.train -m
check "inside srun" plans "srun -N2 torchrun --nnodes=2 --no-python" srun -N2 torchrun --nnodes=2 train.py
check "srun" plans "srun -p py -n 2 $work/bin/nsys" srun -p py -n 2 ./app
check "by its rank" plans "rank%q{SLURM_PROCID} ./app" srun ./app
check "mpirun" plans "rank%q{OMPI_COMM_WORLD_RANK} ./app -n 3" mpirun --mca a py -n 2 ./app -n 3
export MPI_NAME=HYDRA
check "MPICH" plans "--mpi-impl=mpich --output=$PWD/app-1/rank%q{PMI_RANK}" mpirun -n 2 ./app
check "a launcher needs a program" gives 2 "no program follows" record mpirun -n 2 absent
check "a part of a run" plans "--delay=90 --duration=0.5" --skip 1.5min --for 500ms py
check "the user's flag replaces ours" plans "profile --python-sampling=true -t nvtx --force" --nsys -t --nsys nvtx py
check "the hook" plans "NVTOP_REPORT_TRACE_PYTHON=a,b nsys profile" --trace-python a,b py
check "is the one in the source" cmp "$hook/sitecustomize.py" "$work"/cache/nvtop-report/*/sitecustomize.py
MOCK=old
check "what nsys lacks is said" plans "Python stacks: not recorded" py
check "and left out" plans "osrt --force" py
MOCK=forbidden
check "so is what the machine forbids" plans "mpi --sample=none --cpuctxsw=none" ./app
MOCK=new
check "a dry run leaves nothing" test -z "$(find . -name '*-1*')"
check "its command can be pasted" sh -c "$("$program" record --dry-run -o "it's 5%" py)"
check "and makes a private report" mode_is 600 "it's 5%.nsys-rep"
check "that is not empty" test -s "it's 5%.nsys-rep"

tool echoes 'printf "[%s]" "$@"; cat; echo oops >&2'
echo typed >"$work/input"
check "a program is recorded" records 0 "nsys profile --trace" echoes "a b" "" --top '$HOME' <"$work/input"
check "its arguments and input pass" printed '[a b][][--top][$HOME]typed'
check "and the capture is opened" printed "82.1 fps"
check "it is private" mode_is 600 echoes-1.nsys-rep
check "as is its export" mode_is 600 echoes-1.sqlite
check "with --format, the output goes to stderr" records 0 "[x]" --format json -- echoes x </dev/null
check "and the report stands alone" test "$(head -c 1 "$work/out")" = "{"
check "under a new name" test -s echoes-2.nsys-rep
check "-o overwrites nothing" gives 2 "echoes-1.nsys-rep exists" record -o echoes-1 py
check "the program's end is announced" records 0 "will be ended" --for 1s py
check "unless it is to go on" records 0 "left running" --for 1s --nsys=--kill=none py
check "an equal run passes the gate" records 0 "The capture is" --against "$MOCK_EXPORT" --fail-above 5 py
MOCK_EXPORT=$captures/kit-v2.sqlite
check "a slower one fails it" records 1 "The capture is" --against "$captures/kit-v1.sqlite" --fail-above 5 py
MOCK_EXPORT=$captures/kit-v1.sqlite

check "a failure is said" records 2 "failed with status 3" -o failed sh -c 'echo "Value" "Error" >&2; exit 3'
check "with the last lines" grep -x "    Value Error" "$work/err"
check "and the capture is kept" test -s failed.nsys-rep
check "a crash before the end of --for is one too" records 2 "status 143" --for 10min sh -c 'exit 143'
MOCK=refuse
check "so is a refusal by nsys" records 2 "nothing was recorded" -o none py
MOCK=silent
check "a program may end within --skip" records 2 "Skip less" -o none --skip 9s py
check "neither leaves a file" test ! -e none.nsys-rep

MOCK=orphan
check "a process that nsys waits for is named" records 0 "left running: sleep (pid" --patience 200ms py
check "and the capture is saved" printed "82.1 fps"
MOCK=stuck
check "a stuck nsys is ended, and its raw capture named" records 2 "-i $work/raw.qdstrm" --patience 200ms py

# interrupted SIGNAL FILE ARGUMENT...: sends it once the file exists. A shell starts background commands with SIGINT ignored.
interrupted() {
    signal=$1 sign=$work/$2
    shift 2
    rm -f "$work"/running*
    env --default-signal=INT "$program" record "$@" >"$work/out" &
    soon test -e "$sign" && { [ "$sign" = "$work/running" ] || soon test -e "$work/running0"; }
    kill -s "$signal" $!
    wait $!
}
MOCK=endless
check "Ctrl-C ends a recording" interrupted INT running py
check "and opens it" printed "82.1 fps"
check "so it does a job's" interrupted INT running1 -o job torchrun train.py
check "after each rank has written its report" test -s job/rank0.nsys-rep -a -s job/rank1.nsys-rep
check "in a private folder" mode_is 700 job
interrupted TERM running -o ended py 2>/dev/null
check "SIGTERM ends us too" test $? = 143
check "once the capture is saved" test -s ended.nsys-rep

mkdir record && cp "$MOCK_EXPORT" record
check "a folder named record still opens" gives 0 "82.1 fps" record
rm -r record

if [ -n "${REAL_NSYS-}" ]; then
    export NVTOP_REPORT_NSYS="$REAL_NSYS" PYTHONPATH="$PWD/own"
    mkdir own
    echo "print('own sitecustomize')" >own/sitecustomize.py
    cat >slow.py <<'END'
import sys, threading
def quick(): return sum(i * i for i in range(50000))
def crunch(): return sum(i * i for i in range(200000))
def aside(): return 0
sys.setprofile(None)
threading.Thread(target=aside).start()
for step in range(30):
    quick()
    crunch()
END
    check "nsys records a script" records 0 "own sitecustomize" --format text python3 slow.py
    check "whose slow function is found" printed "crunch()"
    check "with its steps" printed "steps/s"
    check "its calls are traced" records 0 "own sitecustomize" --format text --top 0 --no-marker --trace-python slow,absent python3 slow.py
    check "each of them" grep "slow.crunch .* 30 " "$work/out"
    check "on threads too" printed slow.aside
    check "and a filter that matches nothing is named" printed "matched absent in"
else
    echo "$0: the real nsys is skipped, as REAL_NSYS is not set"
fi
finish
