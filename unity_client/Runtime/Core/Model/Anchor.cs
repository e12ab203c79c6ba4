using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// Puts the right-handed scene into Unity's left-handed world. The rest of the core knows only the scene.
    /// </summary>
    public sealed class Anchor
    {
        public Anchor() => Set(Matrix4x4.Identity);

        public Matrix4x4 ToWorld { get; private set; }
        public Matrix4x4 ToScene { get; private set; }

        /// <summary>World units in a metre of the scene.</summary>
        public float Scale => Vector3.TransformNormal(Vector3.UnitZ, ToWorld).Length();

        /// <summary>Takes the matrix of the Unity object that stands at the scene's origin.</summary>
        public void Set(in Matrix4x4 localToWorld)
        {
            ToWorld = Matrix4x4.CreateScale(1, 1, -1) * localToWorld;
            Matrix4x4.Invert(ToWorld, out Matrix4x4 inverse);
            ToScene = inverse;
        }

        public Vector3 Point(Vector3 world) => Vector3.Transform(world, ToScene);

        public Vector3 Direction(Vector3 world) => Vector3.Normalize(Vector3.TransformNormal(world, ToScene));
    }
}
