using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A rectangle in the scene: its bottom left corner and its two whole edges.</summary>
    public readonly struct Sheet
    {
        public readonly Vector3 Corner, Across, Up;

        public Sheet(Vector3 corner, Vector3 across, Vector3 up) => (Corner, Across, Up) = (corner, across, up);
    }

    /// <summary>
    /// Where a stream's grid lies in the scene: its lowest corner and its whole edges. Texture coordinates run from
    /// 0 to 1 along them. A plane's `Deep` is its unit normal, so its third coordinate is the height above it.
    /// </summary>
    public readonly struct GridBox
    {
        public readonly Vector3 Corner, Across, Up, Deep;

        internal GridBox(GridPlane plane, FlowStream stream)
        {
            Vector3 origin = stream.Origin, size = stream.Size;
            Corner = plane.Origin + origin.X * plane.X + origin.Y * plane.Y + origin.Z * plane.Z;
            (Across, Up) = (size.X * plane.X, size.Y * plane.Y);
            Deep = stream.IsVolume ? size.Z * plane.Z : Vector3.Normalize(Vector3.Cross(Across, Up));
        }

        /// <summary>All of a plane.</summary>
        public Sheet Sheet => new Sheet(Corner, Across, Up);

        /// <summary>From texture coordinates to the scene.</summary>
        public Matrix4x4 Matrix => new Matrix4x4(
            Across.X, Across.Y, Across.Z, 0, Up.X, Up.Y, Up.Z, 0,
            Deep.X, Deep.Y, Deep.Z, 0, Corner.X, Corner.Y, Corner.Z, 1);

        public static bool Holds(Vector3 uvw) =>
            uvw.X >= 0 && uvw.X <= 1 && uvw.Y >= 0 && uvw.Y <= 1 && uvw.Z >= 0 && uvw.Z <= 1;

        public Vector3 Turn(Vector3 uvw) => uvw.X * Across + uvw.Y * Up + uvw.Z * Deep;

        public Vector3 Place(Vector3 uvw) => Corner + Turn(uvw);

        public Sheet Place(in Sheet sheet) => new Sheet(Place(sheet.Corner), Turn(sheet.Across), Turn(sheet.Up));

        /// <summary>The texture coordinates of a point of the scene.</summary>
        public Vector3 Project(Vector3 point) => new Vector3(
            Vector3.Dot(point - Corner, Across) / Across.LengthSquared(),
            Vector3.Dot(point - Corner, Up) / Up.LengthSquared(),
            Vector3.Dot(point - Corner, Deep) / Deep.LengthSquared());
    }

    public sealed partial class Panel
    {
        public bool Top => Corner == PanelCorner.TopLeft || Corner == PanelCorner.TopRight;
        public bool Left => Corner == PanelCorner.TopLeft || Corner == PanelCorner.BottomLeft;
    }

    public sealed partial class Viewpoint
    {
        public static readonly Viewpoint Lobby = new Viewpoint(Value.EmptyMap);
    }
}
