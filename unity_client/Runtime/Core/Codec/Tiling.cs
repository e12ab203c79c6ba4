using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// So many cells or bricks along each axis. They are numbered with x running fastest, and then y.
    /// </summary>
    public readonly struct Shape
    {
        public readonly int X, Y, Z;

        public Shape(int x, int y, int z) => (X, Y, Z) = (x, y, z);

        public long Count => (long)X * Y * Z;

        public Vector3 Vector => new Vector3(X, Y, Z);

        public bool Matches(in Shape other) => X == other.X && Y == other.Y && Z == other.Z;

        public int Index(int x, int y, int z) => (z * Y + y) * X + x;

        public override string ToString() => Z == 1 ? $"{X} x {Y}" : $"{X} x {Y} x {Z}";
    }

    /// <summary>A grid cut into equal bricks. The last along each axis may overhang it.</summary>
    public readonly struct Tiling
    {
        public readonly Shape Grid, Sides, Bricks;

        public Tiling(in Shape grid, in Shape sides)
        {
            (Grid, Sides) = (grid, sides);
            Bricks = new Shape((grid.X - 1) / sides.X + 1, (grid.Y - 1) / sides.Y + 1, (grid.Z - 1) / sides.Z + 1);
        }

        /// <summary>The brick that holds a cell of the grid, and which of its cells that is.</summary>
        public int Locate(int x, int y, int z, out int within)
        {
            within = Sides.Index(x % Sides.X, y % Sides.Y, z % Sides.Z);
            return Bricks.Index(x / Sides.X, y / Sides.Y, z / Sides.Z);
        }
    }
}
