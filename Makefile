# Builds and installs the libraries, their headers and the command. scripts/demo and scripts/test also set up the tools.
#
#   make [HTTP=no] [PROFILE=dev]
#   make install [PREFIX=/usr/local] [DESTDIR=...]
#   make uninstall, make examples, make header, make clean

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
HTTP ?= yes
PROFILE ?= release
CARGO ?= cargo
CARGO_TARGET_DIR ?= target
OBJCOPY ?= objcopy
CFLAGS ?= -O2 -std=c99 -Wall -Wextra -pedantic

ifeq ($(filter yes no,$(HTTP)),)
$(error HTTP must be yes or no)
endif

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
SONAME := libcyanea.so.$(firstword $(subst ., ,$(VERSION)))
SYSTEM_LIBS := -lpthread -ldl -lm
CARGO_FLAGS := --locked --profile $(PROFILE) --target-dir $(CARGO_TARGET_DIR)
CARGO_FLAGS += $(if $(filter no,$(HTTP)),--no-default-features)
CARGO_OUT := $(CARGO_TARGET_DIR)/$(if $(filter dev,$(PROFILE)),debug,$(PROFILE))
OUT := $(CARGO_TARGET_DIR)/c/$(PROFILE)$(if $(filter no,$(HTTP)),-no-http)
EXAMPLES := $(patsubst c-examples/%.c,$(OUT)/%,$(wildcard c-examples/*.c))

all: $(OUT)/cyanea $(OUT)/libcyanea.a $(OUT)/libcyanea.so
examples: $(EXAMPLES)

# Cargo runs only when a source has changed, so `sudo make install` needs no Rust of root's own.
$(OUT)/cyanea: Cargo.toml Cargo.lock build.rs $(shell find src -type f)
	$(CARGO) build $(CARGO_FLAGS)
	mkdir -p $(OUT)
	cp $(CARGO_OUT)/libcyanea.a $(OUT)/cargo.a
	install $(CARGO_OUT)/cyanea $@

# One object that shows only cyanea_*, so that it links beside another Rust library's copy of the runtime.
# Stripping also drops the weak references of discarded code, which `ld -r` has made strong.
$(OUT)/cyanea.o: $(OUT)/cyanea include/cyanea.h
	$(LD) -r --force-group-allocation --gc-sections -o $@ $(OUT)/cargo.a \
	    $$(sed -n 's/^[a-z].*[ *]\(cyanea_[a-z_]*\)(.*/-u \1/p' include/cyanea.h)
	$(OBJCOPY) --wildcard -G 'cyanea_*' -R .llvmbc -R .llvmcmd --strip-unneeded $@

$(OUT)/libcyanea.a: $(OUT)/cyanea.o
	rm -f $@
	$(AR) rcs $@ $<

$(OUT)/libcyanea.so: $(OUT)/cyanea.o
	$(CC) $(LDFLAGS) -shared -Wl,-soname,$(SONAME),--gc-sections,-z,defs,-z,relro,-z,now -o $@ $< $(SYSTEM_LIBS)
	ln -sf libcyanea.so $(OUT)/$(SONAME)

$(OUT)/%: c-examples/%.c $(wildcard c-examples/*.h) $(OUT)/libcyanea.a
	$(CC) $(CFLAGS) -Iinclude $(LDFLAGS) -o $@ $< $(OUT)/libcyanea.a -Wl,--gc-sections $(SYSTEM_LIBS)

# Outside /usr the loader may not look in LIBDIR, so pkg-config has programs remember it.
FILL = sed -e 's|@VERSION@|$(VERSION)|; s|@SONAME@|$(SONAME)|; s|@SYSTEM_LIBS@|$(SYSTEM_LIBS)|' \
    -e "s|@LIB_TO_INCLUDE@|$$(realpath -ms --relative-to='$(LIBDIR)' '$(INCLUDEDIR)')|" \
    -e "s|@LIBDIR@|$$(realpath -ms '$(LIBDIR)' | sed 's/ /\\\\ /g; s/[&|]/\\&/g')|" \
    -e 's|@RPATH@|$(if $(filter /usr,$(PREFIX)),, -Wl$(COMMA)-rpath$(COMMA)$${libdir})|'
COMMA := ,
LIB = $(DESTDIR)$(LIBDIR)

install: all
	install -D -t '$(DESTDIR)$(BINDIR)' $(OUT)/cyanea
	install -D -m 644 -t '$(DESTDIR)$(INCLUDEDIR)' include/cyanea.h include/cyanea.hpp
	install -D -m 644 -t '$(LIB)' $(OUT)/libcyanea.a
	install $(OUT)/libcyanea.so '$(LIB)/libcyanea.so.$(VERSION)'
	ln -sf libcyanea.so.$(VERSION) '$(LIB)/$(SONAME)'
	ln -sf $(SONAME) '$(LIB)/libcyanea.so'
	$(FILL) packaging/cyanea.pc.in | install -D -m 644 /dev/stdin '$(LIB)/pkgconfig/cyanea.pc'
	for name in cyanea-config.cmake cyanea-config-version.cmake; do \
	    $(FILL) packaging/$$name.in | install -D -m 644 /dev/stdin '$(LIB)/cmake/cyanea/'$$name || exit; \
	done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/cyanea' '$(DESTDIR)$(INCLUDEDIR)/cyanea.h' '$(DESTDIR)$(INCLUDEDIR)/cyanea.hpp'
	rm -f '$(LIB)/libcyanea.a' '$(LIB)/libcyanea.so' '$(LIB)/$(SONAME)' '$(LIB)/libcyanea.so.$(VERSION)'
	rm -f '$(LIB)/pkgconfig/cyanea.pc'
	rm -rf '$(LIB)/cmake/cyanea'

header:
	cp "$$($(CARGO) check --message-format=json $(CARGO_FLAGS) | \
	    sed -n 's|.*"out_dir":"\([^"]*/cyanea/[0-9a-f]*/out\)".*|\1|p')/cyanea.h" include/cyanea.h

clean:
	rm -rf $(CARGO_TARGET_DIR)

.PHONY: all examples install uninstall header clean
.DELETE_ON_ERROR:
