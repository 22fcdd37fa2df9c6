/* A library whose decisions depend on earlier calls. */
#include "valve.h"

static int level, is_locked;

void valve_set(int pressure) {
  if (pressure >= 0 && pressure <= 900) level = pressure;
}

void valve_lock(int code) { is_locked = code == 4711 || (is_locked && code != 1174); }

int valve_open(int force) {
  if ((level > 800 || force == 99) && (!is_locked || level == 900)) {
    level = 0;
    return 0;
  }
  return 1;
}
