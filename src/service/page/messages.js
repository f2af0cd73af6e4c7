// The form in which video comes: see video_messages.hpp.

const KINDS = ["header", "fragments", "date", "note"];
const PREFIX_BYTES = 6;

/** Gives each message of a response, with its `kind`, `place` and `bytes`. */
export async function* messagesOf(response, onBytes = () => {}) {
  const reader = response.body.getReader();
  let rest = new Uint8Array();
  const take = async (count) => {
    const bytes = new Uint8Array(count);
    for (let filled = 0; filled < count; ) {
      if (rest.length === 0) rest = (await reader.read()).value;
      if (!rest) return null;
      onBytes();
      const part = rest.subarray(0, count - filled);
      bytes.set(part, filled);
      filled += part.length;
      rest = rest.subarray(part.length);
    }
    return bytes;
  };
  for (;;) {
    const prefix = await take(PREFIX_BYTES);
    const bytes = prefix && (await take(new DataView(prefix.buffer).getUint32(2)));
    if (!bytes) return;
    yield { kind: KINDS[prefix[0]], place: prefix[1], bytes };
  }
}

export const textOf = (bytes) => new TextDecoder().decode(bytes);
