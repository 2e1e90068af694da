// The pages' HTML, which is packed in parcels until it is needed.

let parsedContents;
const contents = () => (parsedContents ??= JSON.parse(byId("contents").textContent));

function unpacked(parcel) {
  const text = atob(parcel);
  const bytes = new Uint8Array(text.length);
  for (let at = 0; at < text.length; at++) bytes[at] = text.charCodeAt(at);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

const openParcels = [];

async function bodyOf({ position }) {
  const { parcels, pages_per_parcel: size } = contents();
  const at = Math.floor(position / size);
  return (await (openParcels[at] ??= unpacked(parcels[at])))[position % size];
}
