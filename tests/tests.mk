# Tests, fuzzers, benchmarks and linters.
.PHONY: test test-nsys test-asan test-tsan run-tests fuzz bench lint format screens screenshots

SUPPORT := $(call objects,$(PORTABLE_SOURCES) $(wildcard tests/support/*.c) tests/fuzz/targets.c tests/fuzz/summary_target.c)
TESTS ?= $(patsubst %.c,%,$(wildcard tests/core/*_test.c tests/tui/*_test.c))
SHELL_TESTS ?= $(wildcard tests/*_test.sh)
# Captures from real GPUs, which are not ours to distribute: public/*.sqlite and expected/*.json.
export MORE_CAPTURES ?= ../shared/captures
SANITIZE := -Og -g1 -fno-omit-frame-pointer -fno-sanitize-recover=all
ALL_C := $(SOURCES) $(wildcard tests/*/*.c)

$(BUILD)/tests/%_test: $(BUILD)/tests/%_test.o $(SUPPORT)
	$(LINK) -lcmocka

test: $(PROGRAM) $(addprefix $(BUILD)/,$(TESTS))
	@tests/run.sh "$(abspath $(PROGRAM))" $(addprefix $(BUILD)/,$(TESTS)) $(SHELL_TESTS)

# Records with the nsys that is installed.
test-nsys: $(PROGRAM)
	REAL_NSYS="$${NVTOP_REPORT_NSYS:-$$(command -v nsys)}" tests/record_test.sh "$(abspath $(PROGRAM))"

screens: $(BUILD)/tests/tui/screens_test
	REMAKE_SCREENS=1 $<

test-asan:
	@$(MAKE) --no-print-directory test BUILD=build/asan PROGRAM=build/asan/nvtop-report \
		CFLAGS="$(SANITIZE) -fsanitize=address,undefined,float-cast-overflow" SHELL_TESTS="tests/cli_test.sh tests/settings_test.sh tests/report_file_test.sh tests/record_test.sh"

# ThreadSanitizer needs the address layout of older kernels, which setarch gives it.
test-tsan:
	@setarch "$$(uname -m)" -R $(MAKE) --no-print-directory test BUILD=build/tsan PROGRAM=build/tsan/nvtop-report \
		CFLAGS="$(SANITIZE) -fsanitize=thread" TESTS="tests/core/threads_test tests/core/stats_test" SHELL_TESTS=

FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= csv tracy chrome stacks names text options settings model summary

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/entry.o $(SUPPORT)
	$(LINK) -fsanitize=fuzzer

fuzz:
	@$(MAKE) --no-print-directory build/fuzz/fuzzer BUILD=build/fuzz CC=clang \
		CFLAGS="$(SANITIZE) -fsanitize=address,undefined,float-cast-overflow,fuzzer-no-link"
	tests/fuzz/run.sh build/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

$(BUILD)/bench: $(call objects,$(wildcard tests/bench/*.c) $(filter-out tui/main.c,$(SOURCES)) tests/support/export_file.c tests/support/planted_job.c tests/support/tracy_file.c tests/support/basics.c)
	$(LINK) -lutil

bench: $(PROGRAM) $(BUILD)/bench
	@mkdir -p build/bench-inputs
	@NVTOP_REPORT_NO_CONFIG=1 $(BUILD)/bench "$(abspath $(PROGRAM))" build/bench-inputs $(BENCH)

# Some of gcc's warnings come only from its optimiser, so its check is a build.
lint:
	@$(MAKE) --no-print-directory all CC=gcc CFLAGS='-O2 -Werror'
	@scripts/lint.sh "$(filter-out $(CFLAGS),$(ALL_CFLAGS))" "$(SOURCES)" "$(ALL_C)"

format:
	clang-format -i $(ALL_C) $(shell find core tui tests -name '*.h')

$(BUILD)/gpu_demo: $(call objects,tests/demo/gpu_demo.c tests/support/export_file.c tests/support/basics.c $(wildcard core/base/*.c))
	$(LINK)

screenshots: $(PROGRAM) $(BUILD)/gpu_demo
	scripts/screenshots.sh "$(abspath $(PROGRAM))" $(BUILD)/gpu_demo $(PICTURES)
