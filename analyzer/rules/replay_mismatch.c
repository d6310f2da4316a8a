/* Where the replay of the search differs from what the loader did. What was seen always wins. */
#include "analysis/facts.h"

#include "base/text.h"

enum { MOST_SHOWN = 5 };

const char *disagreement_over(const struct load *load, struct replay replay)
{
    if (!replay.library && !replay.failed_name)
        return NULL;
    const char *subject = load_error_subject(load->error);
    bool found_nothing = subject && !contains(subject, "/") &&
                         !parse_link_error(load->error).needer &&
                         contains(load->error, "cannot open shared object file");
    if (load->outcome == LOAD_SUCCEEDED && !replay.library)
        return format("%s loaded, but the replay fails at %s", load->name, replay.failed_name);
    if (found_nothing && replay.library)
        return format("the loader did not find %s, but the replay does", subject);
    if (subject && !replay.library && !equal(path_name(subject), path_name(replay.failed_name)))
        return format("the loader failed at %s, but the replay fails at %s", subject,
                      replay.failed_name);
    return NULL;
}

static struct list over_loads(const struct inquiry *inquiry)
{
    struct list texts = {0};
    struct loaded loaded = {0};
    struct loading_cursor cursor = {0};
    EACH (const struct load, load, inquiry->process->loads) {
        if (load->is_start_up || (load->caller && load->caller->is_stale) ||
            (load->object && load->object->is_stale) ||
            (load->outcome != LOAD_SUCCEEDED && !load->error))
            continue;
        loaded_advance(&loaded, &cursor, inquiry->process, load->moment.order);
        struct replay replay = replay_trial(&inquiry->search, &loaded, asker_of(load), load->name);
        list_add_text_once(&texts, disagreement_over(load, replay));
        EACH (const struct asker, asker, replay.mapped)
            if (load->object && replay.library && !object_of_file(inquiry->process, asker->file))
                list_add_text_once(&texts, format("%s was never loaded, but the replay loads it",
                                                  asker->file->path));
    }
    return texts;
}

void judge_replay(struct inquiry *inquiry)
{
    const struct process *process = inquiry->process;
    const struct trace *trace = inquiry->model->trace;
    if (!trace->host.folders_searched || trace->cut_short || process->elsewhere)
        return;
    struct list texts = over_loads(inquiry);
    EACH (const struct object, object, process->objects) {
        struct provenance provenance = object->mapped.time >= process->start->started
                                           ? provenance_of(inquiry->model, process, object)
                                           : (struct provenance){0};
        if (provenance.replay_differs)
            list_add(&texts, format("%s was loaded, but the replay finds %s", object->path,
                                    provenance.replayed ? provenance.replayed->path : "nothing"));
    }
    if (!texts.count)
        return;
    struct finding *note =
        add_finding(inquiry, "replay-differs", SEVERITY_NOTE, (struct moment){0},
                    "the loader did not do what a replay of its search does; this report goes by "
                    "what was seen");
    for (size_t i = 0; i < texts.count && i < MOST_SHOWN; i++)
        add_evidence(note, "seen", texts.items[i]);
    note->fix.summary = "none is needed; files or the working folder may have changed since";
    inquiry->replay_differs = true;
}
