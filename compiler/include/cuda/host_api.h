// As much of the runtime as host code needs outside the bodies of its functions, which are never
// read: the types in declarations, and the calls that a lambda or an `auto` function might make.
// Part of booth_cuda.h; hip/hip_runtime.h has the same under HIP's names.

// clang-format off
#define __BOOTH_HOST_API(api) \
  typedef enum api##Error { \
    api##Success, api##ErrorInvalidValue, api##ErrorMemoryAllocation, api##ErrorNotReady = 600, \
    api##ErrorUnknown = 999 \
  } api##Error_t; \
  enum api##MemcpyKind { \
    api##MemcpyHostToHost, api##MemcpyHostToDevice, api##MemcpyDeviceToHost, \
    api##MemcpyDeviceToDevice, api##MemcpyDefault \
  }; \
  typedef struct __booth_stream* api##Stream_t; \
  typedef struct __booth_event* api##Event_t; \
  typedef struct __booth_graph* api##Graph_t; \
  typedef struct __booth_graph_node* api##GraphNode_t; \
  typedef struct __booth_graph_run* api##GraphExec_t; \
  typedef struct api##Array* api##Array_t; \
  typedef unsigned long long api##TextureObject_t, api##SurfaceObject_t; \
  struct api##Extent { size_t width, height, depth; }; \
  struct api##PitchedPtr { void* ptr; size_t pitch, xsize, ysize; }; \
  const char* api##GetErrorString(api##Error_t); \
  const char* api##GetErrorName(api##Error_t); \
  api##Error_t api##GetLastError(); \
  api##Error_t api##PeekAtLastError(); \
  api##Error_t api##DeviceSynchronize(); \
  api##Error_t api##StreamSynchronize(api##Stream_t); \
  api##Error_t api##Malloc(void*, size_t); \
  api##Error_t api##MallocManaged(void*, size_t, unsigned = 1); \
  api##Error_t api##Free(void*); \
  api##Error_t api##Memcpy(void*, const void*, size_t, api##MemcpyKind); \
  api##Error_t api##MemcpyAsync(void*, const void*, size_t, api##MemcpyKind, api##Stream_t = 0); \
  api##Error_t api##Memset(void*, int, size_t); \
  api##Error_t api##EventCreate(api##Event_t*); \
  api##Error_t api##EventDestroy(api##Event_t); \
  api##Error_t api##EventRecord(api##Event_t, api##Stream_t = 0); \
  api##Error_t api##EventSynchronize(api##Event_t); \
  api##Error_t api##EventElapsedTime(float*, api##Event_t, api##Event_t);
// clang-format on

__BOOTH_HOST_API(cuda)

#define CUDART_CB
#define CUDARTAPI

struct cudaDeviceProp {
  char name[256];
  size_t totalGlobalMem, sharedMemPerBlock;
  int major, minor, warpSize, multiProcessorCount, maxThreadsPerBlock;
};

// What Clang makes of `<<<...>>>`.
extern "C" int cudaConfigureCall(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = 0);

// Refused by name, which says more than "undeclared" would.
// clang-format off
#define __BOOTH_REFUSED(name, cause) \
  template <class T = float> __device__ T name(...) __attribute__((unavailable(cause)));
#define __BOOTH_TEXTURE(name) __BOOTH_REFUSED(name, "textures and surfaces are not supported")
__BOOTH_REFUSED(clock, "kernels have no clock; time them with `repeat`")
__BOOTH_REFUSED(clock64, "kernels have no clock; time them with `repeat`")
__BOOTH_REFUSED(SNAP, "SNAP is not in this release")
__BOOTH_TEXTURE(tex1D) __BOOTH_TEXTURE(tex1Dfetch) __BOOTH_TEXTURE(tex2D) __BOOTH_TEXTURE(tex3D)
__BOOTH_TEXTURE(surf2Dread) __BOOTH_TEXTURE(surf2Dwrite)
    // clang-format on
