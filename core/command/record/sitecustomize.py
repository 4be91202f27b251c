"""Makes an NVTX range of each call in the modules that NVTOP_REPORT_TRACE_PYTHON lists.

`nvtop-report record --trace-python` puts this folder first on PYTHONPATH. It needs Python 3.7, and no package.
It leaves sys.setprofile alone, since importing Kit replaces that.
"""

from __future__ import annotations

import os
import sys
from types import CodeType, FrameType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

MODULES = [name for name in os.environ.get("NVTOP_REPORT_TRACE_PYTHON", "").split(",") if name]


class Nvtx:
    """NVTX is only C headers: a program hands the profiler's library tables, which that fills with functions."""

    CALLBACKS_TABLE, DOMAIN_MODULE, SLOTS = 1, 5, 64
    PUSH, POP, REGISTER_STRING, CREATE_DOMAIN = 4, 5, 10, 12
    VERSION, REGISTERED_MESSAGE = 3, 3

    def __init__(self, library: str) -> None:
        import ctypes as c

        pointer = c.c_void_p
        functions = {module: (pointer * self.SLOTS)() for module in range(8)}
        slots = {
            module: (pointer * self.SLOTS)(*(c.addressof(table) + i * c.sizeof(pointer) for i in range(self.SLOTS)))
            for module, table in functions.items()
        }

        def get_slots(module: int, table: Any, size: Any) -> int:
            if module not in slots:
                return 0
            if table:
                table[0] = c.addressof(slots[module])
            if size:
                size[0] = self.SLOTS - 1
            return 1

        slots_callback = c.CFUNCTYPE(c.c_int, c.c_int, c.POINTER(pointer), c.POINTER(c.c_uint))(get_slots)
        callbacks = (pointer * 2)(2 * c.sizeof(pointer), c.cast(slots_callback, pointer))

        def get_table(which: int) -> int | None:
            return c.addressof(callbacks) if which == self.CALLBACKS_TABLE else None

        class Attributes(c.Structure):
            _fields_ = [
                ("version", c.c_uint16),
                ("size", c.c_uint16),
                ("category_color_and_payload", c.c_uint32 * 7),
                ("message_type", c.c_int32),
                ("message", pointer),
            ]

        table_callback = c.CFUNCTYPE(pointer, c.c_uint32)(get_table)
        self._kept = (functions, slots, callbacks, slots_callback, table_callback)
        filled: Any = functions[self.DOMAIN_MODULE]
        if not c.CDLL(library).InitializeInjectionNvtx2(table_callback) or not filled[self.PUSH]:
            raise OSError("the profiler does not take NVTX ranges")
        # These keep the GIL, so that a traced call gives no other thread a turn.
        self.push = c.PYFUNCTYPE(c.c_int)(filled[self.PUSH])
        self.pop = c.PYFUNCTYPE(c.c_int)(filled[self.POP])
        # In a domain of their own, our ranges cannot end the program's.
        self.domain = pointer(c.PYFUNCTYPE(pointer, c.c_char_p)(filled[self.CREATE_DOMAIN])(b"Python calls"))
        register = c.PYFUNCTYPE(pointer, pointer, c.c_char_p)(filled[self.REGISTER_STRING])

        def describe(name: str) -> object:
            message = register(self.domain, name.encode(errors="replace"))
            size = c.sizeof(Attributes)
            return c.byref(Attributes(self.VERSION, size, message_type=self.REGISTERED_MESSAGE, message=message))

        self.describe: Callable[[str], object] = describe


def range_name(frame: FrameType) -> str | None:
    """None for a call that is not traced. The script answers to __main__, and to the name of its file."""
    code = frame.f_code
    names = [str(frame.f_globals.get("__name__"))]
    if names[0] in ("__main__", "__mp_main__"):
        spec = frame.f_globals.get("__spec__")
        names = ["__main__", spec.name if spec else os.path.basename(code.co_filename).rpartition(".")[0]]
    # Comprehensions and generator expressions are part of their function, and would flood the capture.
    if code.co_name.startswith("<"):
        return None
    for name in names:
        if any(name == module or name.startswith(module + ".") for module in MODULES):
            return name + "." + getattr(code, "co_qualname", code.co_name).replace("<locals>.", "")
    return None


def install(nvtx: Nvtx) -> None:
    push, pop, domain = nvtx.push, nvtx.pop, nvtx.domain
    # By id, as hashing a code object is slow. Each is kept, so that its id is never another's.
    ranges: dict[int, object] = {}
    kept: list[CodeType] = []

    def learn(frame: FrameType) -> object:
        name = range_name(frame)
        kept.append(frame.f_code)
        ranges[id(frame.f_code)] = attributes = nvtx.describe(name) if name else None
        return attributes

    def on_call(frame: FrameType, event: str, argument: object) -> Any:
        try:
            attributes = ranges[id(frame.f_code)]
        except KeyError:
            attributes = learn(frame)
        if attributes is None:
            return None
        frame.f_trace_lines = False
        push(domain, attributes)
        return on_event

    def on_event(frame: FrameType, event: str, argument: object) -> Any:
        if event == "return":
            pop(domain)
        return on_event

    if sys.version_info < (3, 12):
        import threading

        threading.settrace(on_call)
        sys.settrace(on_call)
        return

    # From 3.12 on, code that is not traced can be left to run at full speed. Exceptions cannot be switched off.
    monitoring = sys.monitoring

    def enter(code: CodeType, offset: int, *thrown: object) -> object:
        attributes = ranges[id(code)] if id(code) in ranges else learn(sys._getframe(1))
        if attributes is None:
            return None if thrown else monitoring.DISABLE
        push(domain, attributes)
        return None

    def leave(code: CodeType, offset: int, value: object) -> object:
        if ranges.get(id(code)) is None:
            return monitoring.DISABLE
        pop(domain)
        return None

    def unwind(code: CodeType, offset: int, error: BaseException) -> None:
        leave(code, offset, error)

    tool, events = 4, monitoring.events  # an id that no debugger or profiler is given
    handlers = {
        events.PY_START: enter,
        events.PY_RESUME: enter,
        events.PY_THROW: enter,
        events.PY_RETURN: leave,
        events.PY_YIELD: leave,
        events.PY_UNWIND: unwind,
    }
    monitoring.use_tool_id(tool, "nvtop-report")
    for event, handler in handlers.items():
        monitoring.register_callback(tool, event, handler)
    monitoring.set_events(tool, sum(handlers))


def run_next_sitecustomize() -> None:
    """Imports the one that this file hides, which then stands in sys.modules as it would have."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [folder for folder in sys.path if os.path.abspath(folder) != here]
    own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


if __name__ == "sitecustomize":
    try:
        run_next_sitecustomize()
    finally:
        if MODULES and "NVTX_INJECTION64_PATH" in os.environ:
            try:
                NVTX = Nvtx(os.environ["NVTX_INJECTION64_PATH"])
                install(NVTX)
            except (ImportError, OSError, ValueError) as failure:
                print(f"nvtop-report: Python calls are not traced: {failure}", file=sys.stderr)
