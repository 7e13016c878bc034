/* Scores encodes against their reference, and prints each one's PSNR and digest.
 *
 *   cc score_files.c $(pkg-config --cflags --libs isobit) -o score_files
 *   ./score_files REFERENCE DISTORTED... */
#include <stdio.h>

#include <isobit/isobit.h>

static isobit_status print_result(const isobit_report* report, uint32_t video) {
  isobit_result result = ISOBIT_INIT(isobit_result);
  double psnr = 0;
  isobit_status status = isobit_report_result(report, video, &result);
  if (status == ISOBIT_OK) status = isobit_report_pooled(report, video, "psnr_y", "mean", &psnr);
  if (status == ISOBIT_OK) printf("%s: %.4f dB, %s\n", result.path, psnr, result.digest);
  return status;
}

int main(int argc, char** argv) {
  if (argc < 3) {
    fprintf(stderr, "usage: %s REFERENCE DISTORTED...\n", argv[0]);
    return 2;
  }
  const uint32_t count = (uint32_t)argc - 2;
  isobit_options* options = NULL;
  isobit_report* report = NULL;

  isobit_status status = isobit_options_create(&options);
  if (status == ISOBIT_OK) status = isobit_options_set(options, "metric", "psnr");
  if (status == ISOBIT_OK)
    status = isobit_score_files(options, argv[1], (const char* const*)argv + 2, count, &report);
  for (uint32_t video = 0; status == ISOBIT_OK && video < count; ++video)
    status = print_result(report, video);
  if (status != ISOBIT_OK) fprintf(stderr, "%s: %s\n", isobit_status_name(status), isobit_last_error());

  isobit_report_release(report);
  isobit_options_release(options);
  return status == ISOBIT_OK ? 0 : 1;
}
