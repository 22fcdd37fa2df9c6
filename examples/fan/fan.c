#include "fan.h"

#include "board.h"

int fan_limit = 60;
static fan_state state;

fan_state fan_update(void) {
  int16_t degrees;
  if (state == FAN_FAULT || sensor_read(&degrees) != SENSOR_OK) return state;

  if (state == FAN_ON && (FAN_STATUS & STALLED)) {
    alarm_raise(ALARM_STALL);
    state = FAN_FAULT;
  } else if (degrees >= fan_limit) {
    state = FAN_ON;
  } else if (degrees + 5 < fan_limit) {
    state = FAN_OFF;
  }
  if (degrees > 95) alarm_raise(ALARM_HOT);
  FAN_DUTY = state == FAN_ON ? 200 : 0;
  return state;
}
