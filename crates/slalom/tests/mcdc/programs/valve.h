void valve_set(int pressure);
void valve_lock(int code);
int valve_open(int force);
