/* Runs inputs in the build that confirms findings. SKELETON */
#include "../runtime/abi.h"
