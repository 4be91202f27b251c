# Plain `make` builds ./nvtop-report and installs nothing. `make help` lists the other targets.
PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
BUILD ?= build/default
PROGRAM ?= nvtop-report
VERSION := $(shell sed -n 's/^.define NVTOP_REPORT_VERSION "\(.*\)"/\1/p' core/base/base.h)

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wno-format-nonliteral -Wundef -Wvla
# Recursive, so that `make deps` can install pkg-config before anything asks it.
LIBRARY_CFLAGS ?= $(patsubst -I%,-isystem %,$(filter -I%,$(shell $(PKG_CONFIG) --cflags ncursesw sqlite3 libcjson yajl zlib libzstd liblz4 2>/dev/null)))
LIBRARIES ?= $(shell $(PKG_CONFIG) --libs ncursesw sqlite3 libcjson yajl zlib libzstd liblz4 2>/dev/null || echo -lncursesw -lsqlite3 -lcjson -lyajl -lz -lzstd -llz4)
# Reading a row takes a dozen calls into SQLite, and -fno-plt saves a jump in each. The vectoriser of straight code
# stores a span's halves one by one and loads them as one, which stalls the processor.
TUNING := -fno-plt -fno-tree-slp-vectorize
ALL_CFLAGS = -std=c17 -D_GNU_SOURCE -I. -pthread $(TUNING) $(WARNINGS) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS) -pthread -o $@ $^ $(LIBRARIES) -lm $(LDLIBS)

SOURCES := $(sort $(shell find core tui -name '*.c'))
# Everything but main() and curses, which is what tests, benchmarks and fuzzers link.
PORTABLE_SOURCES := $(filter-out tui/main.c tui/viewer.c tui/term/%,$(SOURCES))
objects = $(patsubst %.c,$(BUILD)/%.o,$(1))

.PHONY: all help deps deps-dev check-packages demo install uninstall clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAM)

$(PROGRAM): $(call objects,$(SOURCES))
	$(LINK)

# The stamp changes when the compiler or its flags do, and so rebuilds everything.
$(BUILD)/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/core/command/record/hook.o: core/command/record/sitecustomize.py

$(BUILD)/flags: check-packages
	@mkdir -p $(@D)
	@echo '$(subst ','\'',$(CC) $(ALL_CFLAGS) $(LDFLAGS))' > $@.new
	@cmp -s $@.new $@ && rm $@.new || mv $@.new $@

# With both goals on one command line, installing comes first even under -j.
check-packages: $(filter deps deps-dev,$(MAKECMDGOALS))
	@scripts/check-packages.sh $(CC) $(LIBRARY_CFLAGS) $(CPPFLAGS) $(CFLAGS)

deps:
	@scripts/deps.sh

deps-dev:
	@scripts/deps.sh --dev

demo: $(PROGRAM)
	./$(PROGRAM) tests/captures/diagnosis/c-mutex.sqlite

INSTALLED := bin/nvtop-report share/man/man1/nvtop-report.1 share/bash-completion/completions/nvtop-report \
	share/zsh/site-functions/_nvtop-report

install: $(PROGRAM)
	install -D -m 755 $(PROGRAM) "$(DESTDIR)$(PREFIX)/$(word 1,$(INSTALLED))"
	install -D -m 644 docs/nvtop-report.1 "$(DESTDIR)$(PREFIX)/$(word 2,$(INSTALLED))"
	install -D -m 644 scripts/completions/nvtop-report.bash "$(DESTDIR)$(PREFIX)/$(word 3,$(INSTALLED))"
	install -D -m 644 scripts/completions/_nvtop-report "$(DESTDIR)$(PREFIX)/$(word 4,$(INSTALLED))"

uninstall:
	rm -f $(foreach file,$(INSTALLED),"$(DESTDIR)$(PREFIX)/$(file)")

clean:
	rm -rf build nvtop-report

help:
	@echo 'make              build ./nvtop-report'
	@echo 'make deps         install the packages that building and testing need'
	@echo 'make demo         open the bundled capture'
	@echo 'make test         run the tests; test-asan and test-tsan do so under the sanitizers'
	@echo 'make test-nsys    test recording with the nsys that is installed'
	@echo 'make screens      remake tests/screens, the whole screens and reports that the tests expect'
	@echo 'make install      install under PREFIX ($(PREFIX)); uninstall undoes it'
	@echo 'make static       build/nvtop-report-static, one file for any node'
	@echo 'make check-static run that file in an empty chroot'
	@echo 'make dist         a source tarball and the static program, in build/dist'
	@echo 'make deps-dev     install the packages that the targets below, and static, need'
	@echo 'make lint         the formatter, the linters and both compilers; format applies the formatter'
	@echo 'make bench        measure speed and memory'
	@echo 'make fuzz         run the fuzzers'
	@echo 'make screenshots  remake screenshots/'

-include $(wildcard scripts/*.mk tests/*.mk)
-include $(wildcard $(patsubst %.c,$(BUILD)/%.d,$(SOURCES)) $(BUILD)/tests/*/*.d)
