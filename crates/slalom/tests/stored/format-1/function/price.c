#include <assert.h>

int price(int weight, int zone) {
  if (weight <= 0 || weight > 500) return -1;
  if (zone == 7) return weight * 3;
  assert(zone != 40);
  return weight > 100 ? weight : 100;
}
