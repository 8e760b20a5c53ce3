# SPDX-License-Identifier: GPL-2.0

PREFIX ?= /usr/local
CFLAGS ?= -O2 -g
BUILD := build

TOOL_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude -iquote tools/kerncov -Wall -Wextra \
	      -Wmissing-prototypes -Wshadow -Wno-unused-parameter -Wno-missing-field-initializers
TOOL_SOURCES := $(wildcard tools/kerncov/*/*.c) kernel/gcov/gcda.c \
		kernel/llvm-cov/encode.c kernel/llvm-cov/layout.c
TOOL_OBJECTS := $(TOOL_SOURCES:%.c=$(BUILD)/%.o)
TOOLS := $(BUILD)/kerncov $(BUILD)/kerncov-static
GLUE := $(filter-out scripts/get-%,$(wildcard scripts/*))

.PHONY: all install uninstall deps demo test test-all bench lint clean

all: $(TOOLS)

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(TOOL_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/kerncov: $(TOOL_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -larchive -lelf -ljansson -lz -pthread

# For a machine with no libraries, and as the init of "kerncov run".
# --gc-sections drops the formats of libarchive that need further libraries.
$(BUILD)/kerncov-static: $(TOOL_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections -o $@ $^ \
		-larchive -lelf -ljansson -lbz2 -llzma -lz -lzstd -lnettle -pthread

-include $(TOOL_OBJECTS:.o=.d)

install: all
	install -d "$(DESTDIR)$(PREFIX)/bin" "$(DESTDIR)$(PREFIX)/share/kerncov"
	install $(TOOLS) "$(DESTDIR)$(PREFIX)/bin"
	cd "$(DESTDIR)$(PREFIX)/share/kerncov" && rm -rf kernel include scripts
	for file in Kconfig $(GLUE) $$(find kernel include Documentation -type f); do \
		install -D -m 644 $$file "$(DESTDIR)$(PREFIX)/share/kerncov/$$file" || exit; \
	done

uninstall:
	rm -rf $(foreach path,bin/kerncov bin/kerncov-static share/kerncov,"$(DESTDIR)$(PREFIX)/$(path)")

# Install the packages of a group in get-packages.sh, and then build the tool.
define prepare
@scripts/get-packages.sh $1
+@$(MAKE) -s -j$$(nproc) all
endef

deps:
	@scripts/get-packages.sh use

demo:
	$(call prepare,use)
	kdir=$$(scripts/get-kernel.sh stock 6.1) && \
	$(BUILD)/kerncov build -w $(BUILD)/demo --kdir "$$kdir" samples
	$(BUILD)/kerncov run -w $(BUILD)/demo -- samples/test.sh
	$(BUILD)/kerncov report -w $(BUILD)/demo --html $(BUILD)/demo/html

# ONLY=REGEX chooses tests by name. make puts it in the environment.
test:
	$(call prepare,test)
	tools/testing/run.py "$$ONLY"

# Without micromamba the tests of clang 18 fail, and the others still run.
test-all:
	$(call prepare,test-all)
	-scripts/get-clang-18.sh $(BUILD)/clang-18
	PATH="$$PATH:$(abspath $(BUILD))/clang-18" tools/testing/run.py --all "$$ONLY"

bench:
	$(call prepare,test)
	tools/testing/bench.py $(ONLY)

lint:
	$(call prepare,lint)
	tools/testing/lint.sh $(TOOL_FLAGS)

clean:
	rm -rf $(BUILD)
