using System;
using System.Numerics;

namespace Vrflow.Core
{
    /// <summary>
    /// The pointer in the user's hand, how they drive what they ride, and when a pose is due at the server.
    /// </summary>
    public sealed class Grip
    {
        // 36 to 45 poses a second at a headset's rates. Each one wakes the thread that writes.
        const double PoseInterval = 0.02;

        Control wanted, sent;
        Vector3 wantedDrive, sentTip, sentDirection = -Vector3.UnitZ;
        double sentAt;
        bool sentPulled, sentDriving;

        /// <summary>The pointer held in this picture, or null.</summary>
        public Control Tool { get; private set; }

        public Vector3 Tip { get; private set; }
        public Vector3 Direction { get; private set; } = -Vector3.UnitZ;
        public float Trigger { get; private set; }

        /// <summary>Call it for each picture while the tool is held, in the scene's axes.</summary>
        public void Hold(Control tool, Vector3 tip, Vector3 direction, float trigger)
        {
            direction = Vector3.Normalize(direction);
            bool known = float.IsFinite(tip.LengthSquared() + direction.LengthSquared() + trigger);
            if (known && tool?.Kind == ControlKind.Pointer && tool.Enabled)
                (wanted, Tip, Direction, Trigger) = (tool, tip, direction, Math.Clamp(trigger, 0, 1));
        }

        /// <summary>
        /// Call it for each picture while the user drives, with shares of full speed in the scene's axes.
        /// </summary>
        public void Drive(Vector3 velocity)
        {
            if (float.IsFinite(velocity.LengthSquared()))
                wantedDrive = Vector3.Clamp(velocity, -Vector3.One, Vector3.One);
        }

        /// <summary>
        /// `rest` is where a tool is said to be that is not held, and whose pose only carries the drive.
        /// </summary>
        public void Send(Client client, Vector3 rest, double now)
        {
            Vector3 drive = wantedDrive;
            (Tool, wanted, wantedDrive) = (wanted, null, default);
            bool driving = drive != default, pulled = Tool != null && Trigger > 0.5f;
            Control posed = Tool ?? (driving ? Usable(client, sent) ?? FirstPointer(client) : null);
            if (sent != posed && Usable(client, sent) != null) client.Pose(sent.Id, sentTip, sentDirection, 0);
            bool due = sent != posed || pulled != sentPulled || driving != sentDriving || now - sentAt >= PoseInterval;
            sent = posed;
            if (posed == null || !due) return;
            (sentTip, sentDirection) = (Tool == null ? rest : Tip, Direction);
            (sentPulled, sentDriving, sentAt) = (pulled, driving, now);
            client.Pose(posed.Id, sentTip, sentDirection, Tool == null ? 0 : Trigger, drive);
        }

        static Control Usable(Client client, Control tool) =>
            tool != null && tool.Enabled && client.Scene?.FindControl(tool.Id) == tool ? tool : null;

        static Control FirstPointer(Client client)
        {
            foreach (Control control in client.Scene?.Controls ?? Array.Empty<Control>())
                if (control.Kind == ControlKind.Pointer && control.Enabled) return control;
            return null;
        }
    }
}
