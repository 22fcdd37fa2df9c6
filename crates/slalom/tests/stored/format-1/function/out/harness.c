/* A harness that Slalom wrote for price(). Edit it as you like, and run it with:
 *
 *   slalom run out/harness.c price.c --out out --resume
 */
#include "slalom.h"

#include "price.c"

int main(void) {
  int weight = slalom_int();
  int zone = slalom_int();
  price(weight, zone);
  return 0;
}
