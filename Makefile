# Short names for the usual jobs. CMake does the building.
#
#   make          the program, at build/bin/isobit
#   make demo     install missing packages, build, score two encodes of a clip, and make it a verified package
#   make test     install missing packages, build everything and run the tests
#   make install  put the program and the library under PREFIX (/usr/local)
#   make deb      a Debian package, in build/
#   make wheel    a manylinux wheel, in build/
#   make portable an archive for any Linux, in build/
#   make lint     check the formatting and run the linters
#   make format   rewrite the sources in the project's format
#   make clean    remove the build folder
#
# Slow checks, each in a build folder of its own (docs/internals/testing.md):
#
#   make test-address  the tests under AddressSanitizer and UndefinedBehaviorSanitizer
#   make test-thread   the tests under ThreadSanitizer
#   make test-arm      the NEON code under qemu-user
#
# CMAKE_ARGS and CTEST_ARGS are passed on. SETUP=no installs no system package. PYTHON=no leaves the Python
# package out of the tests.

BUILD ?= build
JOBS ?= $(shell nproc)
SETUP ?= yes
PYTHON ?= python3
PREFIX ?= /usr/local

CONFIGURE = cmake -S . -B $(BUILD) -G Ninja -DCMAKE_CXX_COMPILER_LAUNCHER=$(shell command -v ccache)
NINJA = ninja -C $(BUILD) -j $(JOBS)
LINTERS = $(BUILD)/linters
PYTHON_ENV = $(BUILD)/python-env
VERSION = $(shell sed -n 's/^project.isobit VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
ARCHIVE = isobit-$(VERSION)-linux-x86_64
PORTABLE = $(abspath $(BUILD))/portable
PORTABLE_ARGS = -DCMAKE_TOOLCHAIN_FILE=$(CURDIR)/cmake/portable.cmake -DISOBIT_CARRY=$(PORTABLE)/prefix \
  -DISOBIT_UNITY=ON -DCMAKE_INSTALL_LIBDIR=lib -DCMAKE_CXX_COMPILER_LAUNCHER=$(shell command -v ccache) $(CMAKE_ARGS)
# The LGPL asks that these be offered wherever the packages are.
PACK_SOURCES = tar --create --owner=0 --group=0 --file $(BUILD)/library-sources-$(VERSION).tar -C $(PORTABLE) sources \
  -C $(CURDIR) scripts/portable-libraries cmake/portable.cmake
WITH_PYTHON = $(filter-out no,$(PYTHON))

.PHONY: program install deb wheel portable portable-libraries demo test test-address test-thread test-arm lint format clean setup configure-all
# The targets share one build folder, and Ninja is parallel already.
.NOTPARALLEL:

# A new build folder leaves the tests out, so that the program builds without their libraries.
program:
	$(CONFIGURE) $(if $(wildcard $(BUILD)/build.ninja),,-DISOBIT_TESTS=OFF) $(CMAKE_ARGS)
	$(NINJA) bin/isobit

install: program
	$(NINJA)
	cmake --install $(BUILD) --prefix $(PREFIX)

deb: program
	$(NINJA) isobit_library isobit_manual
	cd $(BUILD) && cpack

portable-libraries: setup
	$(if $(filter no,$(SETUP)),,scripts/setup dpkg-dev make xz-utils)
	JOBS=$(JOBS) scripts/portable-libraries $(PORTABLE)

# The two share a build folder, so the second compiles little.
wheel: portable-libraries
	rm -rf $(PORTABLE)/wheel $(PORTABLE)/python
	$(PYTHON) -m venv $(PORTABLE)/python
	$(PORTABLE)/python/bin/pip install --quiet --disable-pip-version-check auditwheel
	CMAKE_ARGS='$(PORTABLE_ARGS)' CMAKE_BUILD_PARALLEL_LEVEL=$(JOBS) $(PORTABLE)/python/bin/pip wheel --verbose \
	  --no-deps --wheel-dir $(PORTABLE)/wheel --config-settings build-dir=$(PORTABLE)/isobit .
	PATH="$(PORTABLE)/prefix/bin:$$PATH" $(PORTABLE)/python/bin/auditwheel repair --only-plat \
	  --plat manylinux_2_28_x86_64 --wheel-dir $(BUILD) $(PORTABLE)/wheel/*.whl
	$(PACK_SOURCES)

portable: portable-libraries
	rm -rf $(PORTABLE)/isobit/CMakeCache.txt $(PORTABLE)/$(ARCHIVE)
	cmake -S . -B $(PORTABLE)/isobit -G Ninja -DISOBIT_TESTS=OFF -DISOBIT_SYCL=OFF $(PORTABLE_ARGS)
	ninja -C $(PORTABLE)/isobit -j $(JOBS) isobit_library isobit_manual
	for part in program library development manual carried; do \
	  cmake --install $(PORTABLE)/isobit --strip --prefix $(PORTABLE)/$(ARCHIVE) --component $$part >/dev/null || exit; \
	done
	tar --create --gzip --owner=0 --group=0 --file $(BUILD)/$(ARCHIVE).tar.gz -C $(PORTABLE) $(ARCHIVE)
	$(PACK_SOURCES)


demo: setup program
	scripts/demo $(BUILD)/bin/isobit $(BUILD)/demo

test: setup configure-all
	$(NINJA)
	ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error $(CTEST_ARGS)

test-address: SANITIZE = address,undefined
test-thread: SANITIZE = thread
test-address test-thread: test-%:
	$(MAKE) test BUILD=$(BUILD)/$* CMAKE_ARGS='-DISOBIT_SANITIZE=$(SANITIZE) $(CMAKE_ARGS)'

test-arm: setup program
	$(if $(filter no,$(SETUP)),,scripts/setup g++-aarch64-linux-gnu qemu-user)
	test -d $(BUILD)/arm/sysroot || scripts/arm-sysroot $(BUILD)/arm/sysroot
	cmake -S . -B $(BUILD)/arm -G Ninja --toolchain cmake/aarch64.cmake \
	  -DCMAKE_SYSROOT=$(abspath $(BUILD))/arm/sysroot -DISOBIT_NATIVE=$(abspath $(BUILD))/bin/isobit $(CMAKE_ARGS)
	ninja -C $(BUILD)/arm -j $(JOBS) isobit isobit-harness
	ctest --test-dir $(BUILD)/arm --parallel $(JOBS) --output-on-failure --no-tests=error -R '^arm[.]' $(CTEST_ARGS)

lint: configure-all $(LINTERS)/installed
	PATH="$(abspath $(LINTERS))/bin:$$PATH" scripts/lint check $(BUILD) $(JOBS)

format: $(LINTERS)/installed
	PATH="$(abspath $(LINTERS))/bin:$$PATH" scripts/lint format

clean:
	rm -rf $(BUILD)

setup:
	$(if $(filter no,$(SETUP)),,scripts/setup)

# With the one generated source that clang-tidy needs and CMake does not write.
configure-all: $(if $(WITH_PYTHON),$(PYTHON_ENV)/installed)
	$(CONFIGURE) -DISOBIT_TESTS=ON -DISOBIT_PYTHON=$(if $(WITH_PYTHON),ON,OFF) \
	  $(if $(WITH_PYTHON),-DPython_EXECUTABLE=$(abspath $(PYTHON_ENV))/bin/python) $(CMAKE_ARGS)
	$(NINJA) kernels_hash

$(PYTHON_ENV)/installed: python/requirements.txt
	$(PYTHON) -m venv $(PYTHON_ENV)
	$(PYTHON_ENV)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@

$(LINTERS)/installed: scripts/linters.txt
	python3 -m venv $(LINTERS)
	$(LINTERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
