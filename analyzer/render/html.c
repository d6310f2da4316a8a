/* The report as one page that loads nothing and runs nothing. */
#include "render/outline.h"

#include <string.h>

#include "base/embed.h"
#include "base/quote.h"
#include "base/text.h"
#include "render/summary.h"
#include "render/tree.h"
#include "version.h"

EMBED_TEXT(PAGE_STYLE, "analyzer/render/page.css");
extern const char PAGE_STYLE[];

/* Browsers stop nesting at 512 elements. */
enum { DEEPEST_BRANCH = 60 };

/* For text that is printable, or lines that are. */
static const char *without_markup(const char *text)
{
    static const char marks[] = "&<>\"'";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    struct list parts = {0};
    for (size_t plain; text[plain = strcspn(text, marks)]; text += plain + 1) {
        list_add(&parts, text_slice(text, plain));
        list_add(&parts, entities[strchr(marks, text[plain]) - marks]);
    }
    list_add(&parts, text);
    return join(parts, "");
}

static const char *escaped(const char *text)
{
    return without_markup(printable(text));
}

static void begin_page(FILE *out, const char *headline)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" "
            "content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>%s</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>%s</h1>\n",
            escaped(headline), PAGE_STYLE, escaped(headline));
}

static void end_page(FILE *out)
{
    fputs("<footer>Made by cudawhy " CUDAWHY_VERSION ". <code>cudawhy explain CODE</code> says "
          "more of a finding.</footer>\n</body>\n</html>\n",
          out);
}

static void print_to_paste(FILE *out, struct list lines)
{
    struct list shown = {0};
    EACH (const char, line, lines)
        list_add(&shown, escaped(line));
    if (shown.count)
        fprintf(out, "<pre class=\"paste\">%s</pre>\n", join(shown, "\n"));
}

static void print_finding(FILE *out, const struct model *model, const struct finding *finding)
{
    const struct fix *fix = &finding->fix;
    const char *severity = SEVERITY_NAMES[finding->severity];
    struct list rows = rows_of_finding(model, finding);
    struct list commands = commands_of_fix(fix);
    fprintf(out,
            "<article class=\"%s\" id=\"finding-%zu\">\n<span class=\"tag\">%s[%s]</span>\n"
            "<h3>%s</h3>\n<dl>\n",
            severity, finding->rank, severity, code_name(finding->code), escaped(finding->summary));
    EACH (const struct evidence, row, rows)
        fprintf(out, "<dt>%s</dt><dd>%s</dd>\n", escaped(row->label), escaped(row->text));
    fprintf(out, "</dl>\n<p><strong>Fix:</strong> %s%s</p>\n", escaped(fix->summary),
            commands.count ? ":" : "");
    print_to_paste(out, commands);
    if (assurance_of_fix(fix))
        fprintf(out, "<p class=\"faint\">%s</p>\n", escaped(assurance_of_fix(fix)));
    if (fix->dockerfile.count)
        fputs("<p class=\"faint\">In a Dockerfile:</p>\n", out);
    print_to_paste(out, fix->dockerfile);
    fputs("</article>\n", out);
}

struct label {
    const char *name, *remark, *where;
};

static struct label label_of_file(const char *name, const struct file *file, const char *way)
{
    struct list remarks = {0};
    list_add(&remarks, file->version);
    if (file->package && !file->differs_from_package)
        list_add(&remarks, format("from %s %s", file->package, or_else(file->package_version, "")));
    list_add(&remarks, way ? format("by %s", way) : NULL);
    return (struct label){name, join(remarks, ", "), file->path};
}

static struct label label_of(const struct model *model, const struct process *process,
                             const struct node *node)
{
    if (node->file)
        return label_of_file(path_basename(node->file->path), node->file, NULL);
    if (node->call)
        return (struct label){node->call->function,
                              format("returned %s", describe_status(node->call->status)), NULL};
    if (node->load)
        return (struct label){path_basename(node->load->name), "failed to load", node->load->error};
    struct provenance provenance = provenance_of(model, process, node->object);
    return label_of_file(node->object->name, node->object->requester.file,
                         describe_winning(&provenance));
}

static void print_label(FILE *out, struct label label, const struct node *node)
{
    const struct finding *finding = node->finding;
    fprintf(out, "<div%s>",
            finding ? format(" class=\"culprit %s\"", SEVERITY_NAMES[finding->severity]) : "");
    fprintf(out, node->matters ? "<b>%s</b>" : "%s", escaped(label.name));
    fprintf(out, " <span class=\"faint\">%s</span>", escaped(label.remark));
    if (finding)
        fprintf(out, " <a class=\"tag\" href=\"#finding-%zu\">&larr; culprit: %s</a>",
                finding->rank, code_name(finding->code));
    if (label.where)
        fprintf(out, "<span class=\"where\">%s</span>", escaped(label.where));
    fputs("</div>", out);
}

/* What has nothing to do with CUDA is folded away, under the branch where it forks off. */
// NOLINTNEXTLINE(misc-no-recursion): DEEPEST_BRANCH bounds it.
static void print_branches(FILE *out, const struct model *model, const struct process *process,
                           const struct node *node, int depth)
{
    size_t others = 0;
    for (int matters = 1; matters >= 0; matters--) {
        bool is_folded = !matters && node->matters && others;
        if (is_folded)
            fprintf(out, "<li><details><summary class=\"faint\">%zu more</summary><ul>\n", others);
        EACH (const struct node, child, node->children) {
            others += !child->matters;
            if (child->matters != matters)
                continue;
            fputs("<li>", out);
            print_label(out, label_of(model, process, child), child);
            if (child->children.count && depth < DEEPEST_BRANCH) {
                fputs("<ul>\n", out);
                print_branches(out, model, process, child, depth + 1);
                fputs("</ul>", out);
            } else if (child->children.count) {
                fputs("<code>cudawhy log</code> shows what this loaded", out);
            }
            fputs("</li>\n", out);
        }
        if (is_folded)
            fputs("</ul></details></li>\n", out);
    }
}

static void print_trees(FILE *out, const struct report *report)
{
    size_t left_out = 0;
    struct list trees = trees_of(report, &left_out);
    if (trees.count)
        fputs("<h2>Who loaded what</h2>\n", out);
    EACH (const struct tree, tree, trees) {
        const struct finding *finding = tree->finding;
        fprintf(out, "<h3>%s%s%s</h3>\n<ul class=\"tree\">\n",
                escaped(describe_process(tree->process)),
                tree->alike ? format(", and %zu more like it", tree->alike) : "",
                finding && finding->ranks ? escaped(format("; as in %s", finding->ranks)) : "");
        print_branches(out, finding && finding->model ? finding->model : report->model,
                       tree->process, &tree->root, 0);
        fputs("</ul>\n", out);
    }
    if (left_out)
        fprintf(out, "<p><code>cudawhy log</code> shows %zu more kinds of process.</p>\n",
                left_out);
}

void render_html(FILE *out, const struct report *report, struct style style)
{
    style.verbose = true;
    struct outline outline = outline_of(report, style);
    begin_page(out, outline.headline);
    fprintf(out, "<p class=\"%s\">Verdict: <span class=\"tag\">%s</span></p>\n",
            VERDICT_NAMES[report->verdict], VERDICT_NAMES[report->verdict]);
    if (*outline.head)
        fprintf(out, "<pre>%s</pre>\n", without_markup(outline.head));
    EACH (const struct finding, finding, report->findings)
        print_finding(out, report->model, finding);
    print_trees(out, report);
    if (*outline.details)
        fprintf(out, "<h2>Machine, libraries, calls and stacks</h2>\n<pre>%s</pre>\n",
                without_markup(outline.details));
    end_page(out);
}

void render_comparison_html(FILE *out, const struct comparison *comparison, struct style style)
{
    (void)style;
    struct list blind_spots = blind_spots_of_comparison(comparison);
    begin_page(out, format("cudawhy: %s", headline_of_comparison(comparison)));
    EACH (const char, sentence, blind_spots)
        fprintf(out, "<p>Not seen: %s</p>\n", escaped(sentence));
    if (comparison->differences.count)
        fputs("<table>\n<tr><th>What</th><th>Good run</th><th>Bad run</th></tr>\n", out);
    EACH (const struct difference, difference, comparison->differences)
        fprintf(out, "<tr><td><span class=\"faint\">%s</span> %s</td><td>%s</td><td>%s</td></tr>\n",
                kind_of_difference(difference),
                escaped(or_else(subject_of_difference(difference), "")),
                escaped(side_of_difference(difference, difference->good)),
                escaped(side_of_difference(difference, difference->bad)));
    if (comparison->differences.count)
        fputs("</table>\n", out);
    end_page(out);
}
