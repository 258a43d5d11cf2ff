/* What `replay.c` and `count.c` ask of a solver. NUMBER is float or double. */
#ifdef __cplusplus
extern "C" {
#endif

void set_up(const NUMBER *tables);

/* Makes the next start a cold one. */
void forget(void);

/* Returns the plan, which lasts until the next call. */
const NUMBER *solve_one(const NUMBER *problem, int iterations);

#ifdef __cplusplus
}
#endif
