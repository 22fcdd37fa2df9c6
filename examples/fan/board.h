/* The board's drivers and registers. None of them exists on a PC. */
#ifndef BOARD_H
#define BOARD_H

#include <stdint.h>

#define FAN_STATUS (*(volatile uint32_t *)0x40021000)
#define FAN_DUTY (*(volatile uint32_t *)0x40021004)
#define STALLED 0x04u

typedef enum { SENSOR_OK, SENSOR_BUSY } sensor_status;
typedef enum { ALARM_HOT, ALARM_STALL } alarm_cause;

sensor_status sensor_read(int16_t *degrees);
void alarm_raise(alarm_cause cause);

#endif
