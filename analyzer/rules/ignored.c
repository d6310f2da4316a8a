#include "rules/ignored.h"

static bool is_ignored[FINDING_CODE_COUNT];

void ignore_codes(LIST(const char) names)
{
    for (enum finding_code code = 0; code < FINDING_CODE_COUNT; code++)
        is_ignored[code] = list_has_text(names, code_name(code));
}

bool demote_ignored(LIST(struct finding) findings)
{
    bool had_cause = false;
    EACH (struct finding, finding, findings) {
        if (!is_ignored[finding->code] || finding->is_ignored)
            continue;
        had_cause |= is_open_finding(finding);
        finding->is_ignored = true;
        demote(finding, SEVERITY_NOTE);
        add_evidence(finding, "ignored", "--ignore names this code");
    }
    return had_cause;
}
