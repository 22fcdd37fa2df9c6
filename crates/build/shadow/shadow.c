/* The runtime of the tracing build. SKELETON */
#include "../runtime/abi.h"
