// needs: gcc-14
void clear(long* sizes);

void start(long long* sizes) { clear(sizes); }
