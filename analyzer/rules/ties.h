/* Whether what a program printed points to a finding. */
#ifndef CUDAWHY_RULES_TIES_H
#define CUDAWHY_RULES_TIES_H

#include "findings/finding.h"

/* The first message that names the finding's library, or can have its code as cause; or NULL. */
const struct message_match *fitting_message(LIST(const struct message_match) matches,
                                            const struct finding *finding);

/* Whether a message in the error fits, or the error names the failed load or came from its package.
 */
bool is_tied_to(const struct final_error *error, const struct finding *finding);

/* Whether a message fits and has the finding's code as its likeliest cause. That is enough to turn
 * a warning into a cause. */
bool is_confirmed_by(LIST(const struct message_match) matches, const struct finding *finding);

bool has_tied_cause(LIST(const struct finding) findings);

#endif
