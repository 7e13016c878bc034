/* libisobit scores video, from files or from frames in host or device memory, with the same bits on every
 * fabric. isobit.hpp wraps it for C++.
 *
 * Unless a declaration says otherwise:
 * - A call that fails leaves its outputs alone, and isobit_last_error() says why.
 * - Arguments are borrowed for the call. A handle that a call gives is the caller's to release.
 * - Releasing NULL does nothing. Handles may be released in any order: each keeps what it needs.
 * - A struct that begins with `size` may grow. Zero it and set `size` to its sizeof, as ISOBIT_INIT does.
 *   Zero is every member's default. An older, smaller struct is taken as if the rest were zero; a newer one
 *   is taken if the members that this library lacks are zero, and they are set to zero in an output.
 * - Structs that lie inside others keep their size, and their `reserved` members must be zero.
 * - Callbacks must not throw or jump out. */
#ifndef ISOBIT_ISOBIT_H
#define ISOBIT_ISOBIT_H

#include "isobit/catalogue.h"
#include "isobit/compare.h"
#include "isobit/device.h"
#include "isobit/encode.h"
#include "isobit/frame.h"
#include "isobit/kernels.h"
#include "isobit/options.h"
#include "isobit/package.h"
#include "isobit/report.h"
#include "isobit/score.h"
#include "isobit/status.h"

#endif
