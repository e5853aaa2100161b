/* One kernel of one build, with the inputs that yardstick gives it, for the peers to call. */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct fixture;

/* `row` is BUILD/KERNEL. The files are in the folder that PEER_FIXTURES names. Exits on failure. */
struct fixture *fixture_open(const char *row);

/* One call, on the next set of inputs. */
uint64_t fixture_call(struct fixture *fixture);

#ifdef __cplusplus
}
#endif
