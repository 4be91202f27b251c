# The static program and the release files. docs/install.md describes both.
# The linker warns that SQLite refers to dlopen. That is for SQLite extensions, and the program loads none.
STATIC_PROGRAM := build/nvtop-report-static
STATIC_BUILD := build/static

.PHONY: static check-static dist

# -isystem keeps the project's warnings off cJSON, and puts the header that matches its source first.
static: $(filter deps deps-dev,$(MAKECMDGOALS))
	@scripts/static.sh $(STATIC_BUILD) $(CC) $(CPPFLAGS) $(CFLAGS)
	@$(MAKE) --no-print-directory all BUILD=$(STATIC_BUILD) PROGRAM=$(STATIC_PROGRAM) \
		LIBRARY_CFLAGS='-isystem $(STATIC_BUILD)/include -include $(STATIC_BUILD)/terminfo.h -Wno-overlength-strings' \
		LIBRARIES='-static -s $(STATIC_BUILD)/cJSON.o -lncursesw -ltinfo -lsqlite3 -lyajl_s -lz -lzstd -llz4 -ldl'

check-static: static
	@scripts/check-static.sh $(STATIC_PROGRAM) tests/captures/sim.sqlite

dist: static
	@scripts/dist.sh $(VERSION) $(STATIC_PROGRAM) $(STATIC_BUILD)/cjson-source $(CC)
