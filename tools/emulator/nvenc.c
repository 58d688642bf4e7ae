/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A video encoder library that encodes nothing, so that tests can run GStreamer's own NVENC
 * elements. The "H.264" that it gives for a frame is the bytes that it read from device memory,
 * plane after plane with no padding.
 *
 * No program should pick such an encoder by accident. So it claims to support no version of the
 * interface until cudapipe_emulator_enable_encoder is called, before the nvcodec plugin loads. */
#include "nvenc-abi.h"

#include <cuda.h>
#include <string.h>

#define EXPORT __attribute__ ((visibility ("default")))
#define MAX_DIMENSION 4096
#define MIN_DIMENSION 16

EXPORT void cudapipe_emulator_enable_encoder (void);
EXPORT NvencStatus NvEncodeAPIGetMaxSupportedVersion (guint32 *version);
EXPORT NvencStatus NvEncodeAPICreateInstance (NvencFunctions *functions);

typedef struct {
  guint32 code;
  guint pixel_bytes; /* in the first plane */
  guint chroma_planes;
  guint row_divisor, height_divisor; /* of the chroma planes */
} Format;

/* GStreamer 1.22 takes the formats to be listed in this order. */
static const Format formats[] = {
  { NVENC_FORMAT_NV12, 1, 1, 1, 2 },
  { NVENC_FORMAT_YV12, 1, 2, 2, 2 },
  { NVENC_FORMAT_I420, 1, 2, 2, 2 },
  { NVENC_FORMAT_BGRA, 4, 0, 1, 1 },
  { NVENC_FORMAT_RGBA, 4, 0, 1, 1 },
};

typedef struct {
  CUcontext context;
  CUstream reader; /* it waits for no other stream, as the hardware does not */
  CUstream input;  /* the one that the caller asks it to wait for */
} Session;

typedef struct {
  CUdeviceptr pointer;
  guint width, height, pitch;
  const Format *format;
} Resource;

typedef struct {
  Resource source;
  GBytes *bytes;
  guint64 timestamp, duration;
} Bitstream;

static gboolean enabled;
static _Thread_local const char *last_refusal = "";

static NvencStatus
refuse (NvencStatus status, const char *reason)
{
  g_printerr ("cudapipe emulator: NVENC refuses: %s\n", reason);
  last_refusal = reason;
  return status;
}

static const char *
get_last_error (Session *session)
{
  return last_refusal;
}

static NvencStatus
do_nothing (void)
{
  return NVENC_SUCCESS;
}

static NvencStatus
refuse_call (void)
{
  return refuse (NVENC_UNIMPLEMENTED, "this function is not emulated");
}

static NvencStatus
refuse_host_input (void)
{
  return refuse (NVENC_UNIMPLEMENTED, "the frame is not in the encoder's CUDA context");
}

static NvencStatus
open_session (const NvencOpen *params, Session **opened)
{
  Session session = { .context = params->context };

  if (cuCtxPushCurrent (session.context) != CUDA_SUCCESS)
    return refuse (NVENC_INVALID_PARAM, "the device is not a CUDA context");
  CUresult result = cuStreamCreate (&session.reader, CU_STREAM_NON_BLOCKING);
  cuCtxPopCurrent (NULL);
  if (result != CUDA_SUCCESS)
    return refuse (NVENC_FAILED, "no stream could be created");
  *opened = g_memdup2 (&session, sizeof session);
  return NVENC_SUCCESS;
}

static NvencStatus
close_session (Session *session)
{
  if (cuCtxPushCurrent (session->context) == CUDA_SUCCESS) {
    cuStreamDestroy (session->reader);
    cuCtxPopCurrent (NULL);
  }
  g_free (session);
  return NVENC_SUCCESS;
}

static NvencStatus
set_streams (Session *session, const CUstream *input, const CUstream *output)
{
  session->input = *input;
  return NVENC_SUCCESS;
}

static NvencStatus
count_one (Session *session, NvencGuid codec, guint32 *count)
{
  *count = 1;
  return NVENC_SUCCESS;
}

static NvencStatus
list_codecs (Session *session, NvencGuid *list, guint32 room, guint32 *count)
{
  list[0] = NVENC_CODEC_H264;
  *count = 1;
  return NVENC_SUCCESS;
}

static NvencStatus
list_profiles (Session *session, NvencGuid codec, NvencGuid *list, guint32 room, guint32 *count)
{
  gboolean is_h264 = memcmp (&codec, &NVENC_CODEC_H264, sizeof codec) == 0;

  list[0] = NVENC_PROFILE_HIGH;
  *count = is_h264 ? 1 : 0;
  return NVENC_SUCCESS;
}

static NvencStatus
list_presets (Session *session, NvencGuid codec, NvencGuid *list, guint32 room, guint32 *count)
{
  list[0] = NVENC_PRESET_DEFAULT;
  *count = 1;
  return NVENC_SUCCESS;
}

static NvencStatus
list_formats (Session *session, NvencGuid codec, guint32 *list, guint32 room, guint32 *count)
{
  *count = MIN (room, G_N_ELEMENTS (formats));
  for (guint i = 0; i < *count; i++)
    list[i] = formats[i].code;
  return NVENC_SUCCESS;
}

static NvencStatus
get_capability (Session *session, NvencGuid codec, const NvencCapability *asked, int *value)
{
  if (asked->which == NVENC_WIDTH_MAX || asked->which == NVENC_HEIGHT_MAX)
    *value = MAX_DIMENSION;
  else if (asked->which == NVENC_WIDTH_MIN || asked->which == NVENC_HEIGHT_MIN)
    *value = MIN_DIMENSION;
  else
    *value = 0;
  return NVENC_SUCCESS;
}

/* The elements read only the profile and the level, and look for where the next unit starts. */
static NvencStatus
get_headers (Session *session, const NvencHeaders *params)
{
  static const guint8 sps_and_pps[] = { 0, 0, 0, 1, 0x67, 100, 0, 51, 0x80, 0, 0, 0, 1, 0x68,
    0x80 };

  if (params->room < sizeof sps_and_pps)
    return refuse (NVENC_INVALID_PARAM, "there is no room for the headers");
  memcpy (params->data, sps_and_pps, sizeof sps_and_pps);
  *params->size = sizeof sps_and_pps;
  return NVENC_SUCCESS;
}

static NvencStatus
register_resource (Session *session, NvencRegister *params)
{
  Resource resource = { params->pointer, params->width, params->height, params->pitch };

  for (guint i = 0; i < G_N_ELEMENTS (formats); i++) {
    if (formats[i].code == params->format)
      resource.format = &formats[i];
  }
  if (!resource.format)
    return refuse (NVENC_INVALID_PARAM, "the format is not supported");
  if (resource.pitch % 4 != 0)
    return refuse (NVENC_INVALID_PARAM, "the pitch is not a multiple of 4");
  if (resource.pitch < resource.width * resource.format->pixel_bytes)
    return refuse (NVENC_INVALID_PARAM, "the pitch is shorter than a row");
  params->resource = g_memdup2 (&resource, sizeof resource);
  return NVENC_SUCCESS;
}

static NvencStatus
unregister_resource (Session *session, Resource *resource)
{
  g_free (resource);
  return NVENC_SUCCESS;
}

static NvencStatus
map_resource (Session *session, NvencMap *params)
{
  const Resource *resource = params->resource;

  if (!resource)
    return refuse (NVENC_INVALID_PARAM, "the resource is not registered");
  params->mapped = params->resource;
  params->format = resource->format->code;
  return NVENC_SUCCESS;
}

/* The encoder is told one address and one pitch, and takes each plane to follow the one before. */
static gboolean
append_planes (const Session *session, const Resource *source, GByteArray *bytes)
{
  const Format *format = source->format;
  CUdeviceptr start = source->pointer;

  for (guint plane = 0; plane <= format->chroma_planes; plane++) {
    guint across = plane ? format->row_divisor : 1, down = plane ? format->height_divisor : 1;
    guint filled = bytes->len;
    CUDA_MEMCPY2D copy = { .srcMemoryType = CU_MEMORYTYPE_DEVICE,
      .srcDevice = start,
      .srcPitch = source->pitch / across,
      .dstMemoryType = CU_MEMORYTYPE_HOST,
      .WidthInBytes = source->width * format->pixel_bytes / across,
      .Height = source->height / down };

    g_byte_array_set_size (bytes, filled + copy.WidthInBytes * copy.Height);
    copy.dstHost = bytes->data + filled;
    copy.dstPitch = copy.WidthInBytes;
    if (cuMemcpy2DAsync (&copy, session->reader) != CUDA_SUCCESS ||
        cuStreamSynchronize (session->reader) != CUDA_SUCCESS)
      return FALSE;
    start += copy.srcPitch * copy.Height;
  }
  return TRUE;
}

/* NULL if the frame is not all in this context's device memory. */
static GBytes *
read_frame (const Session *session, const Resource *source, CUstream after)
{
  g_autoptr (GByteArray) bytes = g_byte_array_new ();

  if (cuCtxPushCurrent (session->context) != CUDA_SUCCESS)
    return NULL;
  gboolean read = (!after || cuStreamSynchronize (after) == CUDA_SUCCESS) &&
      append_planes (session, source, bytes);
  cuCtxPopCurrent (NULL);
  return read ? g_byte_array_free_to_bytes (g_steal_pointer (&bytes)) : NULL;
}

static NvencStatus
encode_picture (Session *session, const NvencPicture *params)
{
  Bitstream *bitstream = params->bitstream;

  if (params->flags & NVENC_END_OF_STREAM)
    return NVENC_SUCCESS;
  g_bytes_unref (bitstream->bytes);
  *bitstream = (Bitstream){ *(Resource *) params->mapped,
    read_frame (session, params->mapped, session->input), params->timestamp, params->duration };
  return bitstream->bytes ? NVENC_SUCCESS : refuse (NVENC_FAILED, "the frame cannot be read");
}

/* The hardware may read a frame at any time until its bitstream is locked, so this reads it again.
 */
static NvencStatus
lock_bitstream (Session *session, NvencLock *params)
{
  const Bitstream *bitstream = params->bitstream;
  g_autoptr (GBytes) again = read_frame (session, &bitstream->source, NULL);

  if (!again || !g_bytes_equal (again, bitstream->bytes))
    return refuse (NVENC_FAILED, "the frame changed while it was being encoded");
  params->data = g_bytes_get_data (bitstream->bytes, NULL);
  params->size = g_bytes_get_size (bitstream->bytes);
  params->timestamp = bitstream->timestamp;
  params->duration = bitstream->duration;
  params->picture_type = NVENC_PICTURE_IDR;
  return NVENC_SUCCESS;
}

static NvencStatus
create_bitstream (Session *session, NvencCreateBitstream *params)
{
  params->bitstream = g_new0 (Bitstream, 1);
  return NVENC_SUCCESS;
}

static NvencStatus
destroy_bitstream (Session *session, Bitstream *bitstream)
{
  if (bitstream)
    g_bytes_unref (bitstream->bytes);
  g_free (bitstream);
  return NVENC_SUCCESS;
}

void
cudapipe_emulator_enable_encoder (void)
{
  enabled = TRUE;
}

NvencStatus
NvEncodeAPIGetMaxSupportedVersion (guint32 *version)
{
  *version = enabled ? NVENC_VERSION_12_0 : 0;
  return NVENC_SUCCESS;
}

NvencStatus
NvEncodeAPICreateInstance (NvencFunctions *functions)
{
  static const NvencFunction emulated[NVENC_N_FUNCTIONS] = {
    [NVENC_COUNT_PROFILES] = (NvencFunction) count_one,
    [NVENC_LIST_PROFILES] = (NvencFunction) list_profiles,
    [NVENC_LIST_CODECS] = (NvencFunction) list_codecs,
    [NVENC_LIST_FORMATS] = (NvencFunction) list_formats,
    [NVENC_GET_CAPABILITY] = (NvencFunction) get_capability,
    [NVENC_COUNT_PRESETS] = (NvencFunction) count_one,
    [NVENC_LIST_PRESETS] = (NvencFunction) list_presets,
    [NVENC_GET_PRESET] = (NvencFunction) do_nothing,
    [NVENC_INITIALIZE] = (NvencFunction) do_nothing,
    [NVENC_CREATE_HOST_INPUT] = (NvencFunction) refuse_host_input,
    [NVENC_CREATE_BITSTREAM] = (NvencFunction) create_bitstream,
    [NVENC_DESTROY_BITSTREAM] = (NvencFunction) destroy_bitstream,
    [NVENC_ENCODE_PICTURE] = (NvencFunction) encode_picture,
    [NVENC_LOCK_BITSTREAM] = (NvencFunction) lock_bitstream,
    [NVENC_UNLOCK_BITSTREAM] = (NvencFunction) do_nothing,
    [NVENC_GET_HEADERS] = (NvencFunction) get_headers,
    [NVENC_MAP_RESOURCE] = (NvencFunction) map_resource,
    [NVENC_UNMAP_RESOURCE] = (NvencFunction) do_nothing,
    [NVENC_CLOSE_SESSION] = (NvencFunction) close_session,
    [NVENC_OPEN_SESSION] = (NvencFunction) open_session,
    [NVENC_REGISTER_RESOURCE] = (NvencFunction) register_resource,
    [NVENC_UNREGISTER_RESOURCE] = (NvencFunction) unregister_resource,
    [NVENC_RECONFIGURE] = (NvencFunction) do_nothing,
    [NVENC_GET_LAST_ERROR] = (NvencFunction) get_last_error,
    [NVENC_SET_STREAMS] = (NvencFunction) set_streams,
    [NVENC_GET_TUNED_PRESET] = (NvencFunction) do_nothing,
  };

  if (!enabled)
    return NVENC_UNIMPLEMENTED;
  for (guint i = 0; i < NVENC_N_FUNCTIONS; i++)
    functions->slots[i] = emulated[i] ? emulated[i] : (NvencFunction) refuse_call;
  return NVENC_SUCCESS;
}
