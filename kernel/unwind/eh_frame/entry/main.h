/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _EH_FRAME_MAIN_H
#define _EH_FRAME_MAIN_H

/* Start all the parts. Returns 0, or an errno with none left running. */
int eh_start(void);

/* Stop them and free all that they hold. No walk may be under way, or start from now on. */
void eh_stop(void);

/* The parts of this layer. */
void eh_fetch_start(void);
void eh_fetch_stop(void);
int eh_immediate_start(void);
void eh_immediate_stop(void);
void eh_control_start(void);
void eh_control_stop(void);

#endif /* _EH_FRAME_MAIN_H */
