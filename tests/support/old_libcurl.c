// Wraps the real libcurl to behave like Ubuntu 22.04's, which lets SIGPIPE through.

#include <dlfcn.h>
#include <signal.h>

static long call(const char* name, long first, long second, long third) {
  void* library = dlopen("libcurl-gnutls.so.4", RTLD_NOW);
  return ((long (*)(long, long, ...))dlsym(library, name))(first, second, third);
}

long curl_global_init(long flags) { return call(__func__, flags, 0, 0); }
long curl_easy_init(void) { return call(__func__, 0, 0, 0); }
long curl_easy_cleanup(long handle) { return call(__func__, handle, 0, 0); }
long curl_easy_getinfo(long handle, int what, long into) {
  return call(__func__, handle, what, into);
}

long curl_easy_setopt(long handle, int option, long value) {
  return call(__func__, handle, option, value);
}

long curl_easy_perform(long handle) {
  raise(SIGPIPE);
  return call(__func__, handle, 0, 0);
}
