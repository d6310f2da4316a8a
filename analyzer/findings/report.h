/* What the rules make of a model. Codes and the names of these enums' values are stable. */
#ifndef CUDAWHY_FINDINGS_REPORT_H
#define CUDAWHY_FINDINGS_REPORT_H

#include "model/model.h"

enum severity { SEVERITY_CAUSE, SEVERITY_WARNING, SEVERITY_NOTE };
enum effect { EFFECT_CRASH, EFFECT_ERROR, EFFECT_FALLBACK, EFFECT_NONE };
enum confidence { CONFIDENCE_SUGGESTED, CONFIDENCE_CHECKED, CONFIDENCE_VERIFIED };
enum verdict { VERDICT_CLEAN, VERDICT_FAULT, VERDICT_UNKNOWN };

struct evidence {
    const char *label, *text;
};

struct setting {
    const char *name;
    const char *value; /* the whole new value; NULL to unset */
};

struct fix {
    const char *summary;
    struct list commands; /* quoted for a shell */
    struct list settings;
    struct list dockerfile; /* the same as lines of a Dockerfile, in a container */
    enum confidence confidence;
    bool is_outside_the_image; /* so that no Dockerfile can hold it */
};

/* The file that a finding blames, and what would do in its place. Any member may be empty. */
struct suspect {
    const struct file *file;
    int right_cuda;
    bool or_older;
    const char *min_version;
};

struct finding {
    const char *code;
    enum severity severity;
    enum effect effect;
    const char *summary;
    struct list evidence;
    struct list processes;
    struct fix fix;
    const char *library; /* the name of the one that it is about; may be NULL */
    struct suspect suspect;
    struct event_time when;    /* of the failure that it explains */
    const struct event *place; /* the Python code at that moment; may be NULL */
    /* In a report on many traces: those that have it, as "ranks 0-62", and the one shown. */
    const char *ranks;
    const struct model *model;
    bool makes_verdict_unknown; /* without a cause, the verdict is then unknown */
    bool is_asked_about;        /* it is in a process of which an attach was told that it failed */
    size_t rank;                /* among equals: by process, then by the order of the rules */
};

enum row_outcome { ROW_PASSED, ROW_FAILED, ROW_NOT_CHECKED };

/* One line of a check's table. */
struct row {
    const char *name;
    enum row_outcome outcome;
    bool is_required;
    const char *detail;
    const struct trial *trial; /* NULL for one that comes from no process */
    const char *version;       /* of its library or framework; may be NULL */
    struct list loads;         /* of a framework, as "cuDNN 9.10.2" */
};

struct report {
    const struct model *model;
    enum verdict verdict;
    struct list findings;    /* the cause that ended the program first */
    struct list blind_spots; /* sentences about what could not be seen */
    bool is_unfinished;      /* a process was still running */
    /* Set in a report on many traces, whose model is that of one of them. The first is there only
     * if they are the ranks of a job. */
    const struct ranks *fleet;
    const struct queue *queue;
    struct list rows; /* of a check */
    bool is_ok;       /* it is of a check, and every required row passed */
};

static inline bool is_on_many_traces(const struct report *report)
{
    return report->queue;
}

/* Findings that one fix cures are one cause, however many libraries or processes showed it. */
const char *identity_of(const struct finding *finding);

/* The gravest first. */
int compare_findings(const void *a, const void *b);

const struct report *diagnose(const struct model *model);

#endif
