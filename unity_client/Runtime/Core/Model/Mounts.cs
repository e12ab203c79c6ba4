using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>A mount as it is shown, on its way to where the server last put it.</summary>
    public struct ShownMount
    {
        const float Teleport = 3;

        public string Name, Rider;
        public Vector3 Position;
        public float Yaw, Pitch, Stretch;

        /// <summary>From the mount's own axes to the scene's, with no stretch.</summary>
        public Rigid Pose => new Rigid(
            Position,
            Quaternion.CreateFromAxisAngle(Vector3.UnitY, Yaw) * Quaternion.CreateFromAxisAngle(Vector3.UnitZ, Pitch));

        /// <summary>A rider's feet, which face along the mount's x and stay level.</summary>
        public Rigid Floor => new Rigid(Position, Quaternion.CreateFromAxisAngle(Vector3.UnitY, Yaw - MathF.PI / 2));

        internal void Approach(Mount mount, float share)
        {
            if (Name != mount.Name || !(Vector3.Distance(Position, mount.Position) <= Teleport))
                (this, share) = (default, 1);
            (Name, Rider, Position) = (mount.Name, mount.Rider, Vector3.Lerp(Position, mount.Position, share));
            Yaw += share * (float)Math.IEEERemainder(mount.Yaw - Yaw, 2 * Math.PI);
            Pitch += share * (float)Math.IEEERemainder(mount.Pitch - Pitch, 2 * Math.PI);
            Stretch += share * ((float)mount.Stretch - Stretch);
        }
    }

    public sealed partial class MotionLayer
    {
        const double EasingSeconds = 0.1;

        ShownMount[] shown = Array.Empty<ShownMount>();

        /// <summary>As of the last `Client.Update`.</summary>
        public ArraySegment<ShownMount> Mounts { get; private set; } = Array.Empty<ShownMount>();

        /// <summary>The first mount that this client rides, of any name if `name` is null.</summary>
        public bool TryFindRidden(string client, string name, out ShownMount found)
        {
            foreach (ShownMount mount in Mounts)
                if (mount.Rider != "" && mount.Rider == client && (name == null || mount.Name == name))
                {
                    found = mount;
                    return true;
                }
            found = default;
            return false;
        }

        /// <summary>The mount of this name that the client rides, or else the first.</summary>
        public bool TryFind(string client, string name, out ShownMount found)
        {
            if (TryFindRidden(client, name, out found)) return true;
            foreach (ShownMount mount in Mounts)
                if (mount.Name == name)
                {
                    found = mount;
                    return true;
                }
            return false;
        }

        internal override void Advance(double elapsed)
        {
            // While the link is down the mounts stay, so that a rider is not dropped to the ground and lifted again.
            if (!(Newest?.Mounts is Mount[] newest)) return;
            if (shown.Length < newest.Length) Array.Resize(ref shown, newest.Length);
            Array.Clear(shown, newest.Length, shown.Length - newest.Length);
            float share = (float)(1 - Math.Exp(-elapsed / EasingSeconds));
            for (int i = 0; i < newest.Length; i++) shown[i].Approach(newest[i], share);
            Mounts = new ArraySegment<ShownMount>(shown, 0, newest.Length);
        }
    }
}
