typedef void *buffer;

static inline buffer upload(const void *data, size_t size)
{
  char *memory = malloc(size + 128);
  if (!memory) exit(2);
  return memcpy(memory + -(uintptr_t)memory % 128, data, size);
}

static inline void download(void *data, buffer from, size_t size)
{
  memcpy(data, from, size);
}
