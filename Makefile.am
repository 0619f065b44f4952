include src/files.am
include tests/files.am
include docs/files.am

AM_CPPFLAGS = -D_GNU_SOURCE -DPCRE2_CODE_UNIT_WIDTH=8 -DNCURSES_WIDECHAR=1 \
	-I$(srcdir)/src -I$(srcdir) -I$(srcdir)/tests $(DEPS_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c23 -pthread -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes \
	-Wmissing-prototypes -Wformat=2 -Wvla -Wwrite-strings -Wundef -Wcast-qual $(WERROR) \
	-Og -MMD -MP
AM_LDFLAGS = $(AS_NEEDED)
ARFLAGS = cr

# The files of one directory in NAME_sources are compiled as one translation unit, with NAME_flags:
# src/base/*.c gives units/NAME/src.base.o. That takes up to 40% less time than one compiler process
# for each file. An optimisation level in CFLAGS overrides the levels here.

get_directories = $(sort $(dir $(filter %.c,$($1_sources))))
get_units = $(patsubst %,units/$1/%o,$(subst /,.,$(call get_directories,$1)))
unit_sources = $(foreach file,$(filter %.c,$($(*D)_sources)), \
	$(if $(filter $(subst .,/,$(*F))/,$(dir $(file))),$(file)))

units = $(foreach name,pass core control optimized instrumented,$(call get_units,$(name)))

$(units): units/%.o: src/files.am
	$(AM_V_CC)$(MKDIR_P) $(@D) && printf '#include "%s"\n' $(unit_sources) >units/$*.c && \
	    $(CC) $(DEFS) $(AM_CPPFLAGS) $(CPPFLAGS) $(AM_CFLAGS) $($(*D)_flags) $(CFLAGS) \
	    -c -o $@ units/$*.c

# Other code is compiled with -Og, which takes 40% less time than -O1.

core_flags = -O2
pass_flags = -O2

# All programs share libcommon.a. The files of ui are compiled separately, because each view uses
# the same names for its callbacks.

noinst_LIBRARIES = libcommon.a
libcommon_a_SOURCES = $(ui_sources)
libcommon_a_LIBADD = $(call get_units,core) $(call get_units,control)
libpass_a_SOURCES =
libpass_a_LIBADD = $(call get_units,pass)

# Only the program's pass uses link-time optimisation: it would make each test as slow to link.

bin_PROGRAMS = rowcall
check_LIBRARIES = tests/libtest.a libpass.a
rowcall_SOURCES = src/cli/main.c
optimized_sources = $(pass_sources)
optimized_flags = $(pass_flags) $(LTO_FLAGS) $(PGO_FLAGS) $(STRINGOP_FLAGS)
if LTO
rowcall_DEPENDENCIES = $(call get_units,optimized) libcommon.a
rowcall_LDFLAGS = $(AM_LDFLAGS) $(pass_flags) $(LTO_FLAGS) $(STRINGOP_FLAGS)
else
rowcall_DEPENDENCIES = $(call get_units,pass) libcommon.a
endif
rowcall_LDADD = $(rowcall_DEPENDENCIES) $(DEPS_LIBS)

# Profile-guided optimisation: an instrumented binary is built and run first. GCC matches its
# profile to the code by -dumpbase, so that must be the same in both builds.

if PGO
noinst_PROGRAMS = instrumented
instrumented_sources = $(pass_sources)
instrumented_flags = $(pass_flags) $(profile_flags) -fprofile-generate -fprofile-update=atomic
instrumented_SOURCES = src/cli/main.c
instrumented_DEPENDENCIES = $(call get_units,instrumented) libcommon.a
instrumented_LDFLAGS = $(AM_LDFLAGS) -fprofile-generate
instrumented_LDADD = $(instrumented_DEPENDENCIES) $(DEPS_LIBS)
optimized_flags += $(profile_flags) -fprofile-use
profile_flags = -dumpbase profile/$(*F).c

$(call get_units,optimized): profile/done

profile/done: instrumented$(EXEEXT) src/train
	$(AM_V_GEN)rm -rf profile && $(srcdir)/src/train instrumented$(EXEEXT) $(srcdir) profile/work && \
	    rm -rf profile/work && touch $@
endif

# The compiler lists each object's headers (-MMD). Automake's own dependency tracking starts several
# processes for each object, in configure and again in make.

dependency_files := $(shell find src ui units tests -name '*.d' 2>/dev/null)
-include $(dependency_files)

clean-local:
	rm -rf profile units $(dependency_files)

# Installed data files.

zshdir = $(datadir)/zsh/site-functions
bashdir = $(datadir)/bash-completion/completions
samplesdir = $(pkgdatadir)/sample-data
rulesdir = $(pkgdatadir)/rules
tablesdir = $(rulesdir)/tables

man1_MANS = man/rowcall.1
dist_man5_MANS = $(man5_pages)
bash_DATA = generated/rowcall
zsh_DATA = generated/_rowcall
nobase_dist_doc_DATA = $(documents) rules/builtin/LICENSES
dist_samples_DATA = $(samples)
dist_rules_DATA = $(sample_rules)
dist_tables_DATA = $(sample_tables)

EXTRA_DIST = bootstrap $(pass_sources) $(core_sources) $(control_sources) $(generators) \
	$(python_tests) $(test_data)
CLEANFILES = $(man1_MANS) $(bash_DATA) $(zsh_DATA)

generate_with_rowcall = $(AM_V_GEN)$(MKDIR_P) $(@D) && ./rowcall$(EXEEXT) >$@.new

man/rowcall.1: rowcall$(EXEEXT)
	$(generate_with_rowcall) help --man && mv $@.new $@

generated/rowcall: rowcall$(EXEEXT)
	$(generate_with_rowcall) completion bash && mv $@.new $@

generated/_rowcall: rowcall$(EXEEXT)
	$(generate_with_rowcall) completion zsh && mv $@.new $@

# The tests. Each reports its cases in TAP. A fuzz target has no main, so it gets the one in
# tests/fuzz/replay.c from the library, unless it is linked with libFuzzer.

tests_libtest_a_SOURCES = $(test_support)
check_PROGRAMS = $(unit_tests) $(fuzz_targets)
LDADD = tests/libtest.a $(START_GROUP) libcommon.a libpass.a $(END_GROUP) \
	$(DEPS_LIBS) $(CMOCKA_LIBS)

TESTS = $(python_tests) $(check_PROGRAMS)
TEST_EXTENSIONS = .py
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(srcdir)/.aux/tap-driver.sh
PY_LOG_DRIVER = $(LOG_DRIVER)
PY_LOG_COMPILER = $(PYTHON) -B $(srcdir)/tests/tap.py
AM_TESTS_ENVIRONMENT = export ROWCALL='$(abs_builddir)/rowcall$(EXEEXT)' CC='$(CC)' \
	CMOCKA_MESSAGE_OUTPUT=TAP;

# Developer targets; see docs/developing.md.

FUZZ_SECONDS = 60
FUZZ = $(fuzz_targets:tests/fuzz/fuzz_%=%)
BENCH =

fuzz:
	$(srcdir)/tests/fuzz/run $(FUZZ_SECONDS) $(FUZZ)

bench: rowcall$(EXEEXT)
	$(PYTHON) -B $(srcdir)/tests/bench/bench.py ./rowcall$(EXEEXT) $(BENCH)

tidy_targets = $(addprefix tidy/,$(check_PROGRAMS:=.c) src/cli/main.c \
	$(filter %.c,$(pass_sources) $(core_sources) $(control_sources) $(ui_sources) $(test_support)))

tidy: $(tidy_targets)

tidy/%:
	@cd $(srcdir) && clang-tidy-22 --quiet $* -- -std=c23 $(DEFS) -Isrc -I. -Itests $(AM_CPPFLAGS) \
	    2>/dev/null

.PHONY: bench fuzz tidy
