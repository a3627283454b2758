// Types that several modules share. Nothing in this file reaches a page.

/** bundle.py turns such an import into a string: the text of a shader, or a bundled worker. */
declare module "*?raw" {
  const text: string;
  export default text;
}

/** x, y and z. */
type Vector = number[];
type Bytes = Uint8Array<ArrayBuffer>;
type NavigationMode = "orbit" | "walk" | "fly";

/** A range of bytes in a file, named as in the header of a .splat4d file. */
interface Span {
  offset: number;
  len: number;
}

/** The index of a first splat, and the index after the last. */
type Slots = [number, number];

/** A view, in the terms of the command's flags: scene coordinates and degrees. */
interface Viewpoint {
  up: string;
  /** The direction that is up, for a scene that leans away from that axis. */
  vertical: Vector | null;
  target: Vector;
  distance: number;
  azimuth: number;
  elevation: number;
  /** Vertical. */
  fov: number;
  /** The least field of view from side to side, or null for the usual one. */
  across: number | null;
  navigation: NavigationMode;
}

/** A camera as SuperSplat gives it, but in scene coordinates. `fov` spans the longer side. */
interface Shot {
  position: Vector;
  target: Vector;
  fov: number;
}

interface Annotation {
  position: Vector;
  title: string;
  text: string;
  shot: Shot | null;
}

/** The camera's axes and position, and the depth of its near plane. */
interface Pose {
  right: Vector;
  down: Vector;
  forward: Vector;
  eye: Vector;
  near: number;
}

/** What the writer puts into the page. */
/** The voxels that a walker collides with. They are level, and in metres from `center`. */
interface Collision {
  /** Their x, y and z, as directions of the scene. */
  axes: Vector[];
  center: Vector;
  /** A metre in the scene's unit. */
  meter: number;
  /** The ZIP of the .voxel.json and .voxel.bin, in base64. */
  zip: string;
}

interface Settings {
  collision: Collision | null;
  /** The first view. Without a distance, the subject is fitted to the window. */
  view: Omit<Viewpoint, "distance" | "across"> & { distance: number | null };
  /** The fields of a `Framing`, with `outline` relative to `center`. */
  subject: { center: Vector; radius: number; margin: number; near: number; outline: Vector[] };
  /** The point of the scene that is at zero on the GPU, where positions have only 32 bits. */
  origin: Vector;
  /** Added to the positions in the data to make them relative to `origin`. */
  shift: Vector;
  /** Red, green and blue, each multiplied by the opacity that follows them. */
  background: [number, number, number, number];
  /** The length of one unit of the scene, if that is known. */
  metersPerUnit: number | null;
  toolbar: boolean;
  annotations: Annotation[];
  antialiased: boolean;
  /** Whether the splats have view-dependent colour. */
  shaded: boolean;
  /** The address of each file that is not embedded, by name. */
  urls: Record<string, string>;
  /** The bytes in each file that the writer knows, by name. */
  sizes: Record<string, number>;
  /** For a tree: the most splats to draw, or null to choose by the device. */
  budget: number | null;
  /** For a clip: how many bytes of compressed chunks to keep. */
  cacheBytes: number;
  /** For a clip whose frames are unevenly spaced: the time of each, in seconds. */
  times: number[] | null;
}

/** Splats as the GPU takes them. */
interface Splats {
  /** A 32-byte .splat record for each splat. One whose x is NaN is not drawn. */
  records: Uint32Array<ArrayBuffer>;
  /** 48 bytes for each splat, in the layout of harmonics.py padded to 16 bytes a channel. */
  harmonics: Uint32Array<ArrayBuffer> | null;
}

interface Backend {
  name: string;
  /** The longest side that the canvas may have, in pixels. */
  longestSide: number;
  /** Resolves if the browser takes the GPU away. */
  lost: Promise<unknown>;
  upload(slots: Slots): void;
  setOrder(order: Uint32Array<ArrayBuffer>): void;
  draw(view: Float32Array<ArrayBuffer>, visible: number): void;
}

interface ReadOptions {
  signal?: AbortSignal;
  /** Called with all the bytes that have arrived so far, and the number expected (0: unknown). */
  onProgress?: (prefix: Bytes, expected: number) => void;
  /** Called whenever an attempt fails and another is to follow, now or when the user asks. */
  onSetback?: (setback: { isRefusal: boolean }) => void;
  /** Called, with the reason, if the whole file has to be downloaded in place of a range. */
  onWholeFile?: (reason: string) => void;
}

/** Reads a range of one file. */
type SpanReader = (span: Span, options?: ReadOptions) => Promise<Bytes>;

/** Reads a whole file by its path in a folder or a ZIP. */
type FolderReader = (name: string, options?: ReadOptions) => Promise<Bytes>;
