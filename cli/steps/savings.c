/* What optimising did, for people and for the report. */
#include "steps/compression.h"

#include "run/messages.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static void say_size(cli_run *run, const char *kind, uint64_t before, uint64_t after) {
    if (before == 0 && after == 0) {
        return;
    }
    cli_say(run, "%-10s%10s%10s", kind, cli_bytes_label(before).text, cli_bytes_label(after).text);
    if (before > 0) {
        cli_say(run, "%9.1f%%", 100 * (double)after / (double)before);
    }
    cli_say(run, "\n");
}

static void say_sizes(cli_run *run, const mw_sizes *before, const mw_sizes *after) {
    cli_say(run, "%-10s%10s%10s\n", "Size", "before", "after");
    say_size(run, "  geometry", before->geometry, after->geometry);
    say_size(run, "  motion", before->motion, after->motion);
    say_size(run, "  images", before->images, after->images);
    say_size(run, "  total", before->total, after->total);
}

static void say_downloads(cli_run *run, const mw_optimize_report *report) {
    const char *written = mw_compression_name(report->compression);
    if (report->download_count == 0) {
        cli_say(run, "\nCompression: %s\n", written);
        return;
    }
    cli_say(run, "\n%-10s%10s%10s%10s\n", "Download", "gzipped", "decoder", "total");
    for (size_t i = 0; i < report->download_count; i++) {
        const mw_download *download = &report->downloads[i];
        cli_say(run, "  %-8s%10s%10s%10s%s\n", download->name,
                cli_bytes_label(download->gzipped_bytes).text,
                download->decoder_bytes > 0 ? cli_bytes_label(download->decoder_bytes).text : "-",
                cli_bytes_label(download->gzipped_bytes + download->decoder_bytes).text,
                strcmp(download->name, written) == 0 ? "  written" : "");
    }
}

static void say_distance(cli_run *run, const char *kind, double error, double allowed,
                         double diagonal) {
    cli_say(run, "%-10s%10s", kind, cli_length_label(error).text);
    if (diagonal > 0) {
        cli_say(run, "  %.2g%% of the diagonal; %s allowed", 100 * error / diagonal,
                cli_length_label(allowed).text);
    }
    cli_say(run, "\n");
}

static void say_errors(cli_run *run, const mw_optimize_report *report) {
    cli_say(run, "\nLargest error\n");
    say_distance(run, "  position", report->position_error, report->tolerance, report->diagonal);
    cli_say(run, "%-10s%6.2f deg\n", "  normal", report->normal_error * 180 / M_PI);
    if (report->keys_before > 0 || report->motion_error > 0) {
        say_distance(run, "  motion", report->motion_error, report->motion_tolerance,
                     report->diagonal);
    }
}

static void say_influences(cli_run *run, unsigned most, const mw_optimize_report *report) {
    const cli_label distance = cli_length_label(report->influence_error);
    if (report->influences == MW_INFLUENCES_CUT) {
        cli_say(run, "\nInfluences were cut to %u a vertex, which moves a vertex by %s at most.\n",
                most, distance.text);
    } else if (report->influences == MW_INFLUENCES_KEPT) {
        cli_say(run, "\nInfluences were kept: cutting them to %u would move a vertex by %s.\n",
                most, distance.text);
    }
}

void cli_say_savings(cli_run *run, const mw_optimize_opts *opts, const mw_optimize_report *report) {
    say_sizes(run, &report->before, &report->after);
    say_downloads(run, report);
    say_errors(run, report);
    say_influences(run, opts->influences, report);
    if (report->unused_attribute_bytes > 0) {
        cli_say(run,
                "\nUV and colour sets that no material reads were kept: `--remove-attributes "
                "unused` would save %s.\n",
                cli_bytes_label(report->unused_attribute_bytes).text);
    }
}

static void print_sizes(FILE *stream, const char *line, const char *key, const mw_sizes *sizes) {
    fprintf(stream,
            ",%s\"%s\": {\"total\": %" PRIu64 ", \"geometry\": %" PRIu64 ", \"motion\": %" PRIu64
            ", \"images\": %" PRIu64 "}",
            line, key, sizes->total, sizes->geometry, sizes->motion, sizes->images);
}

static void print_downloads(FILE *stream, const char *line, const mw_optimize_report *report) {
    fprintf(stream, ",%s\"downloads\": [", line);
    for (size_t i = 0; i < report->download_count; i++) {
        const mw_download *download = &report->downloads[i];
        fprintf(stream,
                "%s%s  {\"name\": \"%s\", \"gzipped_bytes\": %" PRIu64
                ", \"decoder_bytes\": %" PRIu64 ", \"total_bytes\": %" PRIu64 "}",
                i > 0 ? "," : "", line, download->name, download->gzipped_bytes,
                download->decoder_bytes, download->gzipped_bytes + download->decoder_bytes);
    }
    fprintf(stream, "]");
}

void cli_print_savings(FILE *stream, const char *line, const mw_optimize_report *report) {
    static const char *const outcomes[] = {"within", "cut", "kept"};
    const struct {
        const char *key;
        double value;
    } numbers[] = {
        {"diagonal", report->diagonal},
        {"tolerance", report->tolerance},
        {"motion_tolerance", report->motion_tolerance},
        {"position_error", report->position_error},
        {"normal_error_degrees", report->normal_error * 180 / M_PI},
        {"motion_error", report->motion_error},
        {"influence_error", report->influence_error},
        {"keys_before", (double)report->keys_before},
        {"keys_after", (double)report->keys_after},
        {"morph_targets_before", (double)report->morph_targets_before},
        {"morph_targets_after", (double)report->morph_targets_after},
        {"unused_attribute_bytes", (double)report->unused_attribute_bytes},
    };
    fprintf(stream, ",%s\"compression\": \"%s\"", line, mw_compression_name(report->compression));
    print_downloads(stream, line, report);
    print_sizes(stream, line, "before", &report->before);
    print_sizes(stream, line, "after", &report->after);
    fprintf(stream, ",%s\"influences\": \"%s\"", line, outcomes[report->influences]);
    for (size_t i = 0; i < CLI_COUNT(numbers); i++) {
        fprintf(stream, ",%s\"%s\": ", line, numbers[i].key);
        cli_print_number(stream, "", numbers[i].value);
    }
}
