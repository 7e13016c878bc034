/* The metrics and the models that "metric" and "model" can name. All that these calls point to lasts as long
 * as the process, and they are thread-safe. */
#ifndef ISOBIT_CATALOGUE_H
#define ISOBIT_CATALOGUE_H

#include "isobit/report.h"

typedef struct isobit_metric_info {
  uint32_t size;
  uint32_t version; /* It rises with any change to a bit of its scores. */
  const char* name;
  const char* alias; /* Another name for it, or "". */
  const char* description;
  const char* better; /* "higher", "lower" or "neither". */
  isobit_strings
      series; /* Those that it gives with its default options. A grey video lacks those of chroma. */
  isobit_strings options;  /* Their names, */
  isobit_strings defaults; /* their values, or "" where a default depends on the video or there is none, */
  isobit_strings ranges;   /* and what each takes, in words. */
} isobit_metric_info;

/* They are in the order of their names. */
ISOBIT_API size_t isobit_metric_count(void);
ISOBIT_API isobit_status isobit_metric_describe(size_t index, isobit_metric_info* info);

typedef struct isobit_known_model {
  uint32_t size;
  uint32_t installed; /* 1 if it is built in, or is in a folder of models now. */
  const char* name;
  const char* sha256;
  isobit_strings short_names;
} isobit_known_model;

ISOBIT_API size_t isobit_model_count(void);
ISOBIT_API isobit_status isobit_model_describe(size_t index, isobit_known_model* model);

#endif
