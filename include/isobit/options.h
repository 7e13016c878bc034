/* What to compute and how, by the names and values of the command line. */
#ifndef ISOBIT_OPTIONS_H
#define ISOBIT_OPTIONS_H

#include "isobit/report.h"
#include "isobit/status.h"

/* Any number of threads may read it while none changes it. Those who take it make their own copy, and take
 * NULL for the defaults. */
typedef struct isobit_options isobit_options;

ISOBIT_API isobit_status isobit_options_create(isobit_options** options);
ISOBIT_API isobit_status isobit_options_copy(const isobit_options* options, isobit_options** copy);
ISOBIT_API void isobit_options_release(isobit_options* options);

/* `name` is a flag of `isobit score` without its dashes, such as "model"; "_" may stand for "-". A list
 * gains an item with each call; other options keep the last value. A flag takes "true" or "1", "false" or
 * "0", or NULL for true. Models and metrics are looked up when the options are used. */
ISOBIT_API isobit_status isobit_options_set(isobit_options* options, const char* name, const char* value);

/* Gets a line for the user, such as which model "v1" chose, on the thread of the call that has it. The text
 * lasts for the callback. The library itself prints nothing. */
typedef void (*isobit_notice_fn)(void* user, const char* text);
/* Runs after each frame of isobit_score_files(), on its thread, and again ten times a second while that waits
 * for an input, even before the first frame. `expected` is 0 when unknown. Any result but 0 cancels the run.
 */
typedef int (*isobit_progress_fn)(void* user, int64_t frames, int64_t expected);

/* The scores of one frame of one distorted video. All that it points to lasts for the callback. */
typedef struct isobit_row {
  uint32_t size;
  uint32_t video;
  const char* path;
  int64_t frame;         /* Of the reference. */
  double seconds;        /* From the reference's first frame. NaN if the reference has no clock. */
  isobit_strings series; /* Those of all the videos, so they are the same in every row of a run. */
  const double* values;  /* One for each series. NaN where this video lacks the series. */
} isobit_row;

/* Gets each row of isobit_score_files(), on its thread, as soon as the values are final. A video's frames
 * come in order, between those of the others. A video that fails later keeps the rows that it has given. Any
 * result but 0 cancels the run. */
typedef int (*isobit_row_fn)(void* user, const isobit_row* row);

/* `user` must outlive the runs and scorers that take these options. NULL removes the callback. */
ISOBIT_API isobit_status isobit_options_on_notice(isobit_options* options, isobit_notice_fn notice,
                                                  void* user);
ISOBIT_API isobit_status isobit_options_on_progress(isobit_options* options, isobit_progress_fn progress,
                                                    void* user);
ISOBIT_API isobit_status isobit_options_on_row(isobit_options* options, isobit_row_fn row, void* user);

enum { ISOBIT_OPTION_VALUE = 0, ISOBIT_OPTION_FLAG = 1, ISOBIT_OPTION_LIST = 2 };

/* Its strings are static. */
typedef struct isobit_option_info {
  uint32_t size;
  uint32_t kind; /* ISOBIT_OPTION_... */
  const char* name;
  const char* value; /* What it takes, for a usage line: "N", "TEXT", "auto|cpu|gpu", or "" for a flag. */
  const char* help;
  uint64_t files_only; /* 1 if it concerns files, so that a scorer of frames refuses it. */
} isobit_option_info;

ISOBIT_API size_t isobit_option_count(void);
ISOBIT_API isobit_status isobit_option_describe(size_t index, isobit_option_info* info);

#endif
