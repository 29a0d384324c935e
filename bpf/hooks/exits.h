#pragma once

// Asks for an event when the current process ends.
int follow_to_exit(void);
