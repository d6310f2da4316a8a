/* Holds rules.def against the golden traces: every rule is used, gives only the codes that its row
 * lists, and stands where it does for a reason that some golden shows. A golden whose name ends in
 * over-CODE must be one that a rule for CODE would otherwise explain. */
#include "unit.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "base/arena.h"
#include "base/text.h"
#include "findings/codes.h"
#include "model/build.h"
#include "render/json.h"
#include "rules/diagnose.h"
#include "rules/rule_table.h"
#include "trace/read.h"

enum order { FIRST, FALLBACK, DISJOINT };

struct row_info {
    const char *name; /* NULL for a pass */
    enum order order;
    const enum finding_code *codes; /* ends with FINDING_CODE_COUNT */
};

/* The columns that the engine has no use for, in the order of RULE_TABLE. */
static const struct row_info infos[] = {
#define PASS(kind) {0},
#define RULE(name, order, ...)                                                                     \
    {#name, order, (const enum finding_code[]){__VA_ARGS__, FINDING_CODE_COUNT}},
#include "rules/rules.def"
#undef PASS
#undef RULE
};

enum { ROW_COUNT = COUNT_OF(infos) };

struct golden {
    const char *path;
    const struct model *model;
    const char *report;
};

static LIST(struct golden) goldens;

static const char *report_with(const struct rule_row *rows, const struct model *model)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    render_json(out, diagnose_with(&(struct rule_table){rows, ROW_COUNT}, model),
                (struct style){0});
    fclose(out);
    const char *kept = text_slice(text, size);
    free(text);
    return kept;
}

static int read_goldens(void **state __attribute__((unused)))
{
    glob_t paths;
    assert_int_equal(glob("tests/rules/*/*.jsonl", 0, NULL, &paths), 0);
    for (size_t i = 0; i < paths.gl_pathc; i++) {
        struct trace *trace = arena_allocate(sizeof *trace);
        FILE *in = fopen(paths.gl_pathv[i], "r");
        assert_null(trace_read(in, trace));
        fclose(in);
        const struct model *model = model_build(trace);
        list_add(&goldens, NEW(struct golden, format("%s", paths.gl_pathv[i]), model,
                               report_with(RULE_TABLE.rows, model)));
    }
    globfree(&paths);
    return 0;
}

static struct rule_row *copy_of_rows(void)
{
    return arena_copy(RULE_TABLE.rows, ROW_COUNT * sizeof *RULE_TABLE.rows);
}

/* The codes that each row's rule has given. */
static bool has_given[ROW_COUNT][FINDING_CODE_COUNT];

/* Calls the rule twice, so that a rule which changes any state also changes the report. */
static struct finding *spy(size_t row, const struct facts *facts, const struct failure *failure)
{
    RULE_TABLE.rows[row].diagnose(facts, failure);
    struct finding *finding = RULE_TABLE.rows[row].diagnose(facts, failure);
    if (finding)
        has_given[row][finding->code] = true;
    return finding;
}

/* A rule is not told its row, so each row gets a function of its own. A rule may be in several
 * rows, so these are named by their line in rules.def. */
#define PASTE(prefix, line) prefix##line
#define WITH_LINE(prefix, line) PASTE(prefix, line)

enum {
#define PASS(kind) WITH_LINE(ROW_AT_, __LINE__),
#define RULE(...) WITH_LINE(ROW_AT_, __LINE__),
#include "rules/rules.def"
#undef PASS
#undef RULE
};

#define PASS(kind)
#define RULE(...)                                                                                  \
    static struct finding *WITH_LINE(spy_at_, __LINE__)(const struct facts *facts,                 \
                                                        const struct failure *failure)             \
    {                                                                                              \
        return spy(WITH_LINE(ROW_AT_, __LINE__), facts, failure);                                  \
    }
#include "rules/rules.def"
#undef PASS
#undef RULE

static const struct rule_row spies[] = {
#define PASS(failure_kind) {.kind = (failure_kind)},
#define RULE(...) {.diagnose = WITH_LINE(spy_at_, __LINE__)},
#include "rules/rules.def"
#undef PASS
#undef RULE
};

/* The goldens in which each row's rule gives a finding. */
static LIST(const struct golden) uses[ROW_COUNT];
static LIST(const char) problems;

static void assert_no_problems(void)
{
    size_t count = problems.count;
    EACH (const char, problem, problems)
        print_error("%s\n", problem);
    problems.count = 0;
    assert_int_equal(count, 0);
}

static bool lists_code(const struct row_info *info, enum finding_code code)
{
    const enum finding_code *listed = info->codes;
    while (*listed != code && *listed != FINDING_CODE_COUNT)
        listed++;
    return *listed == code;
}

static void spy_on(const struct golden *golden)
{
    memset(has_given, 0, sizeof has_given);
    if (!equal(report_with(spies, golden->model), golden->report))
        list_add(&problems, format("some rule is not pure: see %s", golden->path));
    for (size_t row = 0; row < ROW_COUNT; row++) {
        for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++) {
            if (!has_given[row][code])
                continue;
            list_add_once(&uses[row], golden);
            if (!lists_code(&infos[row], code))
                list_add_text_once(&problems, format("%s gives %s, which its row does not list",
                                                     infos[row].name, code_name(code)));
        }
    }
}

TEST(every_rule_is_pure_has_a_golden_and_gives_only_its_codes)
{
    EACH (const struct golden, golden, goldens)
        spy_on(golden);
    for (size_t row = 0; row < ROW_COUNT; row++)
        if (infos[row].name && !uses[row].count)
            list_add(&problems, format("no golden makes %s give a finding", infos[row].name));
    assert_no_problems();
}

static size_t pass_of(size_t row)
{
    while (infos[row].name)
        row--;
    return row;
}

/* The nearest rule above that competes for the same failures, or 0. A failed load is explained
 * once, whichever pass sees it; the other kinds start afresh in each pass. */
static size_t competitor_above(size_t row)
{
    if (infos[row - 1].name)
        return row - 1;
    for (size_t above = row - 1; above && RULE_TABLE.rows[row - 1].kind == FAILED_LOAD; above--)
        if (infos[above].name && RULE_TABLE.rows[pass_of(above)].kind == FAILED_LOAD)
            return above;
    return 0;
}

/* Only a golden in which the upper rule gives a finding can change. */
static const struct golden *golden_changed_by_swap(size_t above, size_t row)
{
    struct rule_row *rows = copy_of_rows();
    rows[above] = RULE_TABLE.rows[row];
    rows[row] = RULE_TABLE.rows[above];
    EACH (const struct golden, golden, uses[above])
        if (!equal(report_with(rows, golden->model), golden->report))
            return golden;
    return NULL;
}

TEST(swapping_neighbours_changes_a_golden_unless_they_are_disjoint)
{
    for (size_t row = 0; row < ROW_COUNT; row++) {
        const struct row_info *info = &infos[row];
        size_t above = info->name ? competitor_above(row) : 0;
        const struct golden *changed = above ? golden_changed_by_swap(above, row) : NULL;
        if (info->name && (info->order == FIRST) != !above)
            list_add(&problems,
                     format("%s must %sbe marked FIRST", info->name, above ? "not " : ""));
        else if (info->order == FALLBACK && !changed)
            list_add(&problems, format("no golden shows that %s must win over %s",
                                       infos[above].name, info->name));
        else if (info->order == DISJOINT && changed)
            list_add(&problems, format("%s is not disjoint from %s: see %s", info->name,
                                       infos[above].name, changed->path));
    }
    assert_no_problems();
}

static struct finding *give_nothing(const struct facts *facts __attribute__((unused)),
                                    const struct failure *failure __attribute__((unused)))
{
    return NULL;
}

/* Of the report's first finding, or FINDING_CODE_COUNT if it has none. */
static enum finding_code main_code_with(const struct rule_row *rows, const struct golden *golden)
{
    const struct report *report =
        diagnose_with(&(struct rule_table){rows, ROW_COUNT}, golden->model);
    const struct finding *first = list_at(&report->findings, 0);
    return first ? first->code : FINDING_CODE_COUNT;
}

static void check_wins_over(const struct golden *golden, enum finding_code loser)
{
    enum finding_code winner = main_code_with(RULE_TABLE.rows, golden);
    struct rule_row *rows = copy_of_rows();
    for (size_t row = 0; row < ROW_COUNT; row++)
        if (infos[row].name && lists_code(&infos[row], winner) && !lists_code(&infos[row], loser))
            rows[row].diagnose = give_nothing;
    enum finding_code next = main_code_with(rows, golden);
    if (winner == loser || next != loser)
        list_add(&problems,
                 format("%s is misnamed: without the winning rules it gives %s", golden->path,
                        next == FINDING_CODE_COUNT ? "nothing" : code_name(next)));
}

TEST(a_golden_named_over_a_code_gives_that_code_without_the_winning_rules)
{
    EACH (const struct golden, golden, goldens)
        for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++)
            if (ends_with(golden->path, format("over-%s.jsonl", code_name(code))))
                check_wins_over(golden, code);
    assert_no_problems();
}

int main(void)
{
    /* The second test reads `uses`, which the first fills. */
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rule_is_pure_has_a_golden_and_gives_only_its_codes),
        cmocka_unit_test(swapping_neighbours_changes_a_golden_unless_they_are_disjoint),
        cmocka_unit_test(a_golden_named_over_a_code_gives_that_code_without_the_winning_rules),
    };
    return cmocka_run_group_tests(tests, read_goldens, NULL);
}
