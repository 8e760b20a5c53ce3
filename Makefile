# SPDX-License-Identifier: GPL-2.0

PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
BUILD := build

TOOL_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude -iquote tools/kerncov -Wall -Wextra \
	      -Wmissing-prototypes -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers
KERNEL_SOURCES := kernel/gcov/gcda.c kernel/llvm-cov/encode.c kernel/llvm-cov/layout.c
TOOL_SOURCES := $(filter-out %-static.c,$(wildcard tools/kerncov/*/*.c tools/kerncov/*/*/*.c)) \
		$(KERNEL_SOURCES)
TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/%.o)
TOOL_LIBS := -larchive -lelf -ljansson -llzo2 -lnettle -lsnappy -lz -lzstd -pthread
TOOLS := $(BUILD)/kerncov $(BUILD)/kerncov-static $(wildcard $(BUILD)/kerncov-static-arm64)
MANUAL := $(BUILD)/man/kerncov.1
DATA = README.md Kconfig $(shell find samples -maxdepth 1 -type f) \
       $(shell find scripts -type f ! -name "get-*" ! -name ".*") \
       $(shell find kernel include Documentation -type f)

.PHONY: all arm64 install uninstall deb deps demo test-programs check test test-ci test-all bench \
	lint clean

# Make what this machine can, and then name what it lacks. The tool prints its own manual.
lacking = packaging/lacking.sh $1 $(CC) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS)
LACKING := $(addprefix $(BUILD)/,$(shell $(call lacking,list)))
LACKING += $(if $(filter $(BUILD)/kerncov,$(LACKING)),$(MANUAL))
MADE := $(filter-out $(LACKING),$(TOOLS) $(MANUAL))

all: $(MADE)
	$(if $(strip $(LACKING)),@$(call lacking,tell))

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/kerncov: $(TOOL_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(TOOL_LIBS)

# For a machine with no libraries, and as the init of "kerncov run". It uses libc alone: a file
# NAME-static.c takes the place of NAME.c.
STATIC_SOURCES := $(wildcard $(addprefix tools/kerncov/,lib/*.c format/*.c capture/*.c recover/*.c \
		  guest/*.c $(patsubst %,builtin/%.c,main options collect merge recover *-static)))
REPLACED := $(patsubst %-static.c,%.c,$(filter %-static.c,$(STATIC_SOURCES))) \
	    %/hash.c %/export.c %/namesakes.c %/catalogue.c
STATIC_OBJECTS := $(patsubst %.c,%.o,$(filter-out $(REPLACED),$(STATIC_SOURCES)) $(KERNEL_SOURCES))

$(BUILD)/kerncov-static: $(addprefix $(BUILD)/,$(STATIC_OBJECTS))
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -o $@ $^ -pthread

# The same for arm64, on another machine. Once it is there, "make" keeps it up to date.
ARM64_CC ?= aarch64-linux-gnu-gcc
ARM64_CFLAGS ?= -O2

arm64: $(BUILD)/kerncov-static-arm64

$(BUILD)/arm64/%.o: %.c
	@mkdir -p $(@D)
	$(ARM64_CC) $(TOOL_FLAGS) $(ARM64_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/kerncov-static-arm64: $(addprefix $(BUILD)/arm64/,$(STATIC_OBJECTS))
	$(ARM64_CC) $(ARM64_CFLAGS) -static -s -o $@ $^ -pthread

-include $(foreach dir,$(BUILD) $(BUILD)/arm64 $(BUILD)/sanitized,$(STATIC_OBJECTS:%.o=$(dir)/%.d))
-include $(TOOL_OBJECTS:.o=.d)

# html.c has the viewer's files in it.
$(foreach dir,$(BUILD) $(BUILD)/sanitized,$(dir)/tools/kerncov/report/html.o): \
	$(wildcard tools/kerncov/report/viewer/*)

# catalogue.c has the catalogue in it.
$(foreach dir,$(BUILD) $(BUILD)/sanitized,$(dir)/tools/kerncov/format/catalogue.o): \
	scripts/faults.list

$(MANUAL): $(BUILD)/kerncov $(addprefix packaging/,man.sh help.awk overview.rst)
	packaging/man.sh $< $(@D)
	@touch $@

ROOT = $(DESTDIR)$(PREFIX)
COMPLETION := share/bash-completion/completions/kerncov

install: all
	rm -rf $(foreach dir,kernel include scripts,"$(ROOT)/share/kerncov/$(dir)")
	install -D -t "$(ROOT)/bin" $(filter $(TOOLS),$(MADE))
	$(if $(filter $(MANUAL),$(MADE)),install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/man/*.1)
	install -D -m 644 packaging/completion.bash "$(ROOT)/$(COMPLETION)"
	for file in $(DATA); do \
		install -D -m 644 $$file "$(ROOT)/share/kerncov/$$file" || exit; \
	done
	install samples/test.sh "$(ROOT)/share/kerncov/samples"

uninstall:
	rm -rf $(foreach path,bin/kerncov bin/kerncov-static bin/kerncov-static-arm64 share/kerncov \
		$(COMPLETION),"$(ROOT)/$(path)")
	rm -f "$(ROOT)"/share/man/man1/kerncov.1 "$(ROOT)"/share/man/man1/kerncov-*.1

deb:
	$(call prepare,deb)
	rm -rf $(BUILD)/deb $(BUILD)/kerncov_*.deb
	$(MAKE) -s install PREFIX=/usr DESTDIR=$(BUILD)/deb/debian/kerncov
	packaging/deb.sh $(BUILD)/deb

# Install the packages of a group in get-packages.sh, and then build the tool and $2.
define prepare
@scripts/get-packages.sh $1
+@$(MAKE) -s -j$$(nproc) all $2
endef

deps:
	@scripts/get-packages.sh use
	@$(call lacking,tell)

# KDIR=FOLDER names a kernel's headers. The default is Debian's kernel, unpacked in the cache.
demo:
	$(call prepare,use)
	kdir=$${KDIR:-$$(scripts/get-kernel.sh stock)} && \
	$(BUILD)/kerncov build -w $(BUILD)/demo --kdir "$$kdir" samples
	$(BUILD)/kerncov run -w $(BUILD)/demo -- samples/test.sh
	$(BUILD)/kerncov report -w $(BUILD)/demo --html $(BUILD)/demo/html

# The tests use the tool under ASan, LSan and UBSan. The fuzzer links the same objects.
SANITIZE := clang-19 -O1 -g -D__SANITIZE_ADDRESS__ \
	    -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
SANITIZED_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/sanitized/%.o)
SANITIZED_LIBRARY := $(BUILD)/sanitized/libkerncov.a
TEST_PROGRAMS := $(BUILD)/kerncov-sanitized $(BUILD)/kerncov-static-sanitized \
		 $(BUILD)/fuzz $(BUILD)/unit-tests

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(SANITIZE) $(TOOL_FLAGS) -MMD -MP -c -o $@ $<

-include $(SANITIZED_OBJECTS:.o=.d)

$(SANITIZED_LIBRARY): $(filter-out %/main.o,$(SANITIZED_OBJECTS))
	rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/kerncov-sanitized: $(SANITIZED_OBJECTS) tools/testing/sanitizers.c
	$(SANITIZE) -o $@ $^ $(TOOL_LIBS)

$(BUILD)/kerncov-static-sanitized: $(addprefix $(BUILD)/sanitized/,$(STATIC_OBJECTS)) \
				   tools/testing/sanitizers.c
	$(SANITIZE) -o $@ $^

# A reader that checks a checksum is compiled again without that check.
$(BUILD)/fuzz: tools/testing/fuzz.c $(shell grep -l FUZZING_BUILD_MODE $(TOOL_SOURCES)) \
	       tools/testing/sanitizers.c $(SANITIZED_LIBRARY)
	$(SANITIZE) $(TOOL_FLAGS) -fsanitize=fuzzer -DFUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION \
		-o $@ $^ $(TOOL_LIBS)

$(BUILD)/unit-tests: $(wildcard tools/testing/unit/*.c) tools/testing/sanitizers.c $(SANITIZED_LIBRARY)
	$(SANITIZE) $(TOOL_FLAGS) -o $@ $^ $(TOOL_LIBS)

test-programs: all $(TEST_PROGRAMS)

# Run the tests of the tiers $1, which tools/testing/tiers.py explains.
# ONLY=REGEX chooses tests by name. make puts it in the environment.
JOBS ?= 2
pytest = /usr/bin/python3 -m pytest tools/testing -n $(JOBS) --dist loadgroup --tiers "$1" \
	 --only="$$ONLY"

check:
	$(call prepare,check,test-programs)
	$(call pytest,check)

# A test that is asked for by name may be one of CI's.
test:
	$(call prepare,test$${ONLY:+-ci},test-programs)
	$(call pytest,check test$${ONLY:+ ci})

test-ci:
	$(call prepare,test-ci,test-programs)
	$(call pytest,ci)

# Without micromamba the tests of clang 18 fail, and the others still run.
test-all:
	$(call prepare,test-all,test-programs)
	-scripts/get-clang-18.sh $(BUILD)/clang-18
	PATH="$$PATH:$(abspath $(BUILD))/clang-18:$$(scripts/get-kernel.sh clang 23)" \
		$(call pytest,check test ci all)

bench:
	$(call prepare,test-all)
	tools/testing/bench.py $(ONLY)

lint:
	$(call prepare,lint)
	tools/testing/lint.sh $(TOOL_FLAGS)

clean:
	rm -rf $(BUILD)
